#pragma once

#include <locale>
#include <sstream>
#include <string>

namespace quell {

/// Joins its arguments, writing numbers the same way in every locale.
template <typename... Parts>
std::string text(const Parts &...parts) {
    std::ostringstream stream;
    stream.imbue(std::locale::classic());
    (stream << ... << parts);
    return stream.str();
}

} // namespace quell
