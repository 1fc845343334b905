#include "support/ffmpeg.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/text.hpp"
#include "layer/layer.hpp"
#include "support/library.hpp"

namespace support {

using quell::text;

namespace {

/// As it was at the start. Khronos's OpenCL loader cuts up its own variables in place, which would hide drivers.
const std::vector<std::string> first_environment = [] {
    std::vector<std::string> variables;
    for (char **variable = environ; *variable; variable++)
        variables.emplace_back(*variable);
    return variables;
}();

int run_in_shell(const std::string &command) {
    std::vector<const char *> variables(first_environment.size() + 1);
    std::ranges::transform(first_environment, variables.begin(), &std::string::c_str);
    const std::array<const char *, 4> arguments = {"sh", "-c", command.c_str(), nullptr};
    pid_t child = 0;
    int status = -1;
    if (posix_spawnp(&child, "sh", nullptr, nullptr, const_cast<char **>(arguments.data()),
                     const_cast<char **>(variables.data())) == 0)
        waitpid(child, &status, 0);
    return status;
}

} // namespace

FfmpegTest::FfmpegTest() {
    std::string pattern = std::filesystem::temp_directory_path() / "quell-XXXXXX";
    folder_ = mkdtemp(pattern.data());
}

FfmpegTest::~FfmpegTest() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

Bytes FfmpegTest::read_file(const std::string &name) const {
    Bytes bytes(std::filesystem::file_size(path(name)));
    std::ifstream(path(name), std::ios::binary).read(reinterpret_cast<char *>(bytes.data()), std::ssize(bytes));
    return bytes;
}

void FfmpegTest::write_file(const std::string &name, const Bytes &bytes) const {
    std::ofstream(path(name), std::ios::binary).write(reinterpret_cast<const char *>(bytes.data()), std::ssize(bytes));
}

Finished FfmpegTest::shell(const std::string &command) const {
    const int status = run_in_shell(text(command, " >", path("stdout"), " 2>", path("stderr")));
    const Bytes messages = read_file("stderr");
    // A signal shows as 128 or more, as in a shell.
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128, read_file("stdout"), {messages.begin(), messages.end()}};
}

std::string FfmpegTest::command(const std::string &arguments, const std::string &assignments) {
    const char *program = std::getenv("QUELL_FFMPEG");
    return text(assignments, " ", program ? program : "build/quell ffmpeg", " -hide_banner -nostdin -nostats -y ",
                arguments);
}

Finished FfmpegTest::ffmpeg(const std::string &arguments, const std::string &assignments) const {
    return shell(command(arguments, text(environment, " ", assignments)));
}

std::string FfmpegTest::count_opencl_calls(const std::string &arguments) const {
    Dl_info layer_file{};
    EXPECT_NE(dladdr(reinterpret_cast<void *>(layer::take_counts), &layer_file), 0);
    return ffmpeg(arguments + " -f null -", text("QUELL_LAYER_REPORT=1 LD_PRELOAD=", layer_file.dli_fname)).log;
}

std::string FfmpegTest::input(const Format &format, const Clip &clip) {
    const std::string name = text("input", inputs_++);
    write_file(name, format.pack(clip));
    return text(" -f rawvideo -pix_fmt ", format.name, " -s ", format.raw.width, "x", format.raw.height, " -i ",
                path(name), " ");
}

Clip FfmpegTest::output(const std::string &arguments, const Format &format) {
    const Finished run =
        ffmpeg(text(arguments, " -fps_mode passthrough -f rawvideo -pix_fmt ", format.name, " pipe:1"));
    log = run.log;
    if (run.exit_code != 0 || run.output.size() % format.frame_bytes() != 0)
        throw std::runtime_error(text("ffmpeg ", arguments, " failed:\n", run.log));
    return format.unpack(run.output);
}

Clip FfmpegTest::filtered(const Format &format, const Clip &clip, const std::string &graph) {
    return output(text(input(format, clip), "-vf \"", graph, "\""), format);
}

Clip FfmpegTest::filtered_on_device(const Format &format, const Clip &clip, const std::string &graph) {
    return output(
        text(opencl_device(), input(format, clip), "-vf \"hwupload,", graph, ",hwdownload,format=", format.name, "\""),
        format);
}

std::string FfmpegTest::opencl_device() {
    static const std::string name = quell_device_name(Library().device());
    return text(" -init_hw_device 'opencl=cl:,device_name=", name.substr(0, name.find(',')), "' -filter_hw_device cl ");
}

std::vector<double> logged_values(const std::string &log, const std::string &key) {
    std::vector<double> values;
    for (size_t at = log.find(key + "="); at != std::string::npos; at = log.find(key + "=", at + 1))
        values.push_back(std::stod(log.substr(at + key.size() + 1, 32)));
    return values;
}

} // namespace support
