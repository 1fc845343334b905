#pragma once

#include <array>
#include <charconv>
#include <locale>
#include <sstream>
#include <string>

namespace quell {

/// As printf's %g or %e. A stream would set the process's locale to write it, on Windows.
inline std::string decimal(double value, int digits = 6, std::chars_format format = std::chars_format::general) {
    std::array<char, 32> letters{};
    return {letters.data(), std::to_chars(letters.data(), &letters.back(), value, format, digits).ptr};
}

/// Joins its arguments, writing numbers the same way in every locale.
template <typename... Parts>
std::string text(const Parts &...parts) {
    std::ostringstream stream;
    stream.imbue(std::locale::classic());
    const auto write = [&]<typename Part>(const Part &part) {
        if constexpr (std::is_floating_point_v<Part>)
            stream << decimal(part);
        else
            stream << part;
    };
    (write(parts), ...);
    return stream.str();
}

} // namespace quell
