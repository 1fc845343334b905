// One cheap setting of each filter, for the tests of what all of them share.
#pragma once

#include <ostream>

#include "support/library.hpp"

namespace support {

struct Subject {
    std::string name;
    std::string options; ///< The filter as ffmpeg takes it.
    std::function<Filter(Library &, const Input &)> create;
    bool takes_kernel = false;

    /// A noisy scene, with the kernel if there is one.
    [[nodiscard]] Input input(const Format &format, int frames) const;
    Clip run(Library &library, const Input &input) const;
};

const std::vector<Subject> &subjects();

inline std::ostream &operator<<(std::ostream &stream, const Subject &subject) {
    return stream << subject.name;
}

} // namespace support
