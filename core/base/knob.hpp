#pragma once
#include <cstdlib>
namespace quell {
inline double knob(const char *n, double v) {
    return std::getenv(n) ? std::atof(std::getenv(n)) : v;
}
} // namespace quell
