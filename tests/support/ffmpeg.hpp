// Runs a real ffmpeg: the command in QUELL_FFMPEG, or else the launcher. Tests run from the project's root.
#pragma once

#include <filesystem>

#include <gtest/gtest.h>

#include "support/formats.hpp"
#include "support/text.hpp"

namespace support {

struct Finished {
    int exit_code;
    Bytes output;
    std::string log;

    [[nodiscard]] std::string printed() const { return {output.begin(), output.end()}; }
};

/// A fixture with a scratch folder.
class FfmpegTest : public testing::Test {
protected:
    FfmpegTest();
    ~FfmpegTest() override;

    [[nodiscard]] std::string path(const std::string &name) const { return folder_ / name; }
    [[nodiscard]] Bytes read_file(const std::string &name) const;
    void write_file(const std::string &name, const Bytes &bytes) const;

    [[nodiscard]] Finished shell(const std::string &command) const;
    static std::string command(const std::string &arguments, const std::string &assignments = "");
    [[nodiscard]] Finished ffmpeg(const std::string &arguments, const std::string &assignments = "") const;
    /// The log of a run with no output, which ends in a value for each OpenCL function: how often it was called.
    [[nodiscard]] std::string count_opencl_calls(const std::string &arguments) const;

    /// Writes the clip to a file, and returns the arguments that read it.
    std::string input(const Format &format, const Clip &clip);
    /// Runs ffmpeg with raw video of `format` as its output. Throws if it fails.
    Clip output(const std::string &arguments, const Format &format);
    Clip filtered(const Format &format, const Clip &clip, const std::string &graph);
    /// The same with OpenCL frames between hwupload and hwdownload.
    Clip filtered_on_device(const Format &format, const Clip &clip, const std::string &graph);

    /// The arguments that make libquell's default device the one for filters.
    static std::string opencl_device();

    std::string log;         ///< Of the last call of `output`.
    std::string environment; ///< Assignments for every run of ffmpeg.

private:
    std::filesystem::path folder_;
    int inputs_ = 0;
};

/// The values that a `metadata=print` filter logged for one key.
std::vector<double> logged_values(const std::string &log, const std::string &key);

} // namespace support
