#pragma once

#include <filesystem>
#include <fstream>

#include "grain/model.hpp"

namespace quell::grain {

/// A file in libaom's filmgrn1 format, which is a valid table after every call. Times are in seconds from the first
/// frame.
class TableFile {
public:
    /// Replaces only an empty file or another table. On Windows the name is in UTF-8.
    explicit TableFile(std::string name);

    /// Adds a segment for good.
    void add(double start, double end, const Model &model);
    /// Adds a segment that has no end. The next call replaces it.
    void add_open(double start, const Model &model);
    void drop_open();

private:
    void write_tail(const std::string &tail);
    void require_no_other_content() const;
    [[noreturn]] void fail(const std::string &cause) const;

    std::string name_;
    std::filesystem::path path_;
    std::filebuf file_;
    size_t settled_ = 0, size_ = 0; ///< In bytes: what is there for good, and all.
};

} // namespace quell::grain
