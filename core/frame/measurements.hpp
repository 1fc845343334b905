#pragma once

#include <deque>

#include "base/text.hpp"
#include "quell/quell.h"

namespace quell {

/// What a method measured on one frame, in the form that the C API hands out.
class Measurements {
public:
    Measurements() = default;
    Measurements(Measurements &&) = default; // NOLINT(performance-noexcept-move-constructor): a deque's may allocate.
    Measurements &operator=(Measurements &&) = default;

    void add(const char *quantity, int plane, double value) {
        Entry &entry = entries_.emplace_back(Entry{quantity + ("." + std::to_string(plane)), decimal(value), {}});
        entry.view = {entry.name.c_str(), value, entry.digits.c_str()};
    }

    /// Null past the end.
    [[nodiscard]] const quell_measurement *at(int index) const {
        return index >= 0 && index < std::ssize(entries_) ? &entries_[index].view : nullptr;
    }

private:
    struct Entry {
        std::string name, digits;
        quell_measurement view;
    };
    std::deque<Entry> entries_; // Never moves its elements, even when it is moved itself.
};

} // namespace quell
