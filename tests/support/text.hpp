// Searching a log, and a locale that writes numbers differently.
#pragma once

#include <clocale>
#include <locale>
#include <regex>
#include <string>

#include <gmock/gmock.h>

namespace support {

inline int count(const std::string &text, const std::string &part) {
    int found = 0;
    for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
        found++;
    return found;
}

/// GoogleTest's own regular expressions have no groups or classes on Windows.
MATCHER_P(HasMatch, pattern, "") { // NOLINT: GoogleTest's macro.
    return std::regex_search(arg, std::regex(pattern));
}

/// Makes the process's locales German while it lasts, those of C and of C++.
class DecimalComma {
public:
    DecimalComma() {
        struct Comma : std::numpunct<char> {
            [[nodiscard]] char do_decimal_point() const override { return ','; }
        };
        std::locale::global(std::locale(std::locale::classic(), new Comma));
        std::setlocale(LC_ALL, name);
    }
    DecimalComma(const DecimalComma &) = delete;
    DecimalComma &operator=(const DecimalComma &) = delete;
    ~DecimalComma() { std::locale::global(std::locale::classic()); }

    [[nodiscard]] static bool is_set() { return std::setlocale(LC_NUMERIC, nullptr) == std::string(name); }

private:
#ifdef _WIN32
    static constexpr const char *name = "German_Germany.1252";
#else
    static constexpr const char *name = "de_DE.UTF-8"; // tools/test provides it.
#endif
};

} // namespace support
