#include "grain/table_file.hpp"

#include <cerrno>
#include <cmath>
#include <cstdint>

#include "base/error.hpp"

namespace quell::grain {
namespace {

constexpr std::string_view magic = "filmgrn1\n";
constexpr double ticks_a_second = 1e7;
/// The encoder takes this for the first frame, and derives the others' from it.
constexpr int first_seed = 4919;
/// The two factors and the offset, each with its bias, that make luma alone the level for a plane of colour.
constexpr const char *level_is_luma = " 128 192 256";

int64_t ticks(double seconds) {
    return seconds * ticks_a_second < 0x1p63 ? std::llround(seconds * ticks_a_second) : INT64_MAX;
}

std::string entry(double start, double end, const Model &model) {
    constexpr std::array names = {"Y", "Cb", "Cr"};
    const int apply_grain = model.planes[0].points.empty() ? 0 : 1;
    // The 1 updates the parameters. After the shifts: colour has curves of its own, and blocks of grain overlap.
    std::string lines = text("E ", ticks(start), " ", ticks(end), " ", apply_grain, " ", first_seed, " 1\n\tp ", lag,
                             " ", model.ar_coeff_shift, " ", model.grain_scale_shift, " ", model.scaling_shift, " 0 1",
                             level_is_luma, level_is_luma, "\n");
    for (size_t plane = 0; plane < names.size(); plane++) {
        lines += text("\ts", names[plane], " ", model.planes[plane].points.size());
        for (const Model::Point &point : model.planes[plane].points)
            lines += text(" ", point.level, " ", point.scaling);
        lines += "\n";
    }
    for (size_t plane = 0; plane < names.size(); plane++) {
        lines += text("\tc", names[plane]);
        for (int term = 0; term < neighbour_count + (plane ? 1 : 0); term++)
            lines += text(" ", model.planes[plane].ar_coeffs[term]);
        lines += "\n";
    }
    return lines;
}

} // namespace

TableFile::TableFile(std::string name) : name_(std::move(name)), path_(std::u8string(name_.begin(), name_.end())) {
    std::error_code unknown;
    if (std::filesystem::is_other(path_, unknown))
        fail("It is not a regular file");
    require_no_other_content();
    file_.pubsetbuf(nullptr, 0);
    if (!file_.open(path_, std::ios::out | std::ios::binary))
        fail(std::generic_category().message(errno));
    drop_open();
}

void TableFile::add(double start, double end, const Model &model) {
    write_tail(entry(start, end, model));
    settled_ = size_;
}

void TableFile::add_open(double start, const Model &model) {
    write_tail(entry(start, INFINITY, model));
}

/// libaom refuses a table without entries, so that gets one which adds no grain.
void TableFile::drop_open() {
    write_tail(settled_ ? "" : entry(0, INFINITY, {}));
}

/// One write replaces the old tail, and blanks what is left of it. So the process may be killed at any moment.
void TableFile::write_tail(const std::string &tail) {
    require_no_other_content(); // Another writer may have been given the same name.
    std::string bytes = settled_ ? tail : text(magic, tail);
    const size_t size = settled_ + bytes.size();
    bytes.resize(std::max(size, size_) - settled_, '\n');
    const auto place = static_cast<std::streamoff>(settled_);
    if (file_.pubseekpos(place) != place || file_.sputn(bytes.data(), std::ssize(bytes)) != std::ssize(bytes))
        fail(std::generic_category().message(errno));
    std::error_code harmless; // Blank lines may stay.
    if (size < size_)
        std::filesystem::resize_file(path_, size, harmless);
    size_ = size;
}

void TableFile::require_no_other_content() const {
    std::error_code absent;
    if (!std::filesystem::is_regular_file(path_, absent) || std::filesystem::is_empty(path_, absent))
        return;
    std::string word(magic.size() - 1, '\0'); // Other programs may end the line otherwise.
    std::ifstream(path_, std::ios::binary).read(word.data(), std::ssize(word));
    if (!magic.starts_with(word))
        fail("The file holds something other than a grain table, which would be lost");
}

void TableFile::fail(const std::string &cause) const {
    throw Error(QUELL_ERROR_FILE, "Cannot write the grain table '", name_, "': ", cause);
}

} // namespace quell::grain
