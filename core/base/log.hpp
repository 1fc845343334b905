#pragma once

#include "base/text.hpp"
#include "quell/quell.h"

namespace quell {

class Log {
public:
    explicit Log(quell_log sink = {}) : sink_(sink) {}

    template <typename... Parts>
    void operator()(quell_log_level level, const Parts &...parts) const {
        write(level, text(parts...).c_str());
    }

    void write(quell_log_level level, const char *message) const noexcept {
        if (sink_.write)
            sink_.write(sink_.opaque, level, message);
    }

private:
    quell_log sink_;
};

} // namespace quell
