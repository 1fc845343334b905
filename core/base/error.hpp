#pragma once

#include <stdexcept>

#include "base/text.hpp"
#include "quell/quell.h"

namespace quell {

/// A failure whose message is ready for the user.
class Error : public std::runtime_error {
public:
    template <typename... Parts>
    explicit Error(quell_status status, const Parts &...parts) : std::runtime_error(text(parts...)), status_(status) {}

    [[nodiscard]] quell_status status() const { return status_; }

private:
    quell_status status_;
};

template <typename... Parts>
void require(bool holds, const Parts &...message) {
    if (!holds)
        throw Error(QUELL_ERROR_ARGUMENT, message...);
}

/// NaN is in no range.
inline void require_range(const char *name, double value, double lowest, double highest) {
    require(value >= lowest && value <= highest, name, " is ", value, ", but must be from ", lowest, " to ", highest);
}

} // namespace quell
