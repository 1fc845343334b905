#include "volume/porter.hpp"

#include <algorithm>
#include <cstring>

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr size_t page_bytes = 4096;
/// Worth a thread.
constexpr size_t share_bytes = size_t{1} << 20U;

/// The samples of a volume that are at some positions on each axis, packed into rows.
class PackedBox {
public:
    /// The positions rise.
    PackedBox(const Volume &volume, std::array<std::vector<int>, 3> positions)
        : volume_(volume), positions_(std::move(positions)), row_bytes_(positions_[0].size() * volume.sample_bytes()),
          rows_(positions_[1].size() * positions_[2].size()), piece_rows_(Workspace::staging_bytes / row_bytes_) {
        for (const int x : positions_[0]) {
            if (runs_.empty() || runs_.back().first + runs_.back().second != x)
                runs_.emplace_back(x, 0);
            runs_.back().second++;
        }
    }

    /// Each fits the pinned memory.
    [[nodiscard]] size_t pieces() const { return divide_up(rows_, piece_rows_); }
    [[nodiscard]] size_t offset(size_t piece) const { return std::min(piece * piece_rows_, rows_) * row_bytes_; }
    [[nodiscard]] size_t bytes(size_t piece) const { return offset(piece + 1) - offset(piece); }

    void pack(size_t piece, std::byte *packed) const {
        each_run(piece, [&](const std::byte *own, size_t at, size_t count) { std::memcpy(packed + at, own, count); });
    }

    void unpack(size_t piece, const std::byte *packed) const {
        each_run(piece, [&](std::byte *own, size_t at, size_t count) { std::memcpy(own, packed + at, count); });
    }

private:
    template <typename Copy>
    void each_run(size_t piece, const Copy &copy) const {
        const size_t rows = bytes(piece) / row_bytes_;
        const size_t shares = divide_up(bytes(piece), share_bytes);
        in_parallel(static_cast<int>(shares), [&](size_t share) {
            for (size_t row = rows * share / shares; row < rows * (share + 1) / shares; row++) {
                const size_t in_box = piece * piece_rows_ + row;
                const int y = positions_[1][in_box % positions_[1].size()];
                const int z = positions_[2][in_box / positions_[1].size()];
                size_t at = row * row_bytes_;
                for (const auto &[x, count] : runs_) {
                    const size_t run_bytes = static_cast<size_t>(count) * volume_.sample_bytes();
                    copy(volume_.at(x, y, z), at, run_bytes);
                    at += run_bytes;
                }
            }
        });
    }

    const Volume &volume_;
    std::array<std::vector<int>, 3> positions_;
    size_t row_bytes_, rows_, piece_rows_;
    std::vector<std::pair<int, int>> runs_; ///< The first x and the length of each.
};

} // namespace

Porter::Porter(Workspace &workspace, int spare, cl::Buffer scratch)
    : workspace_(workspace), device_(workspace.device()), spare_(spare), scratch_(std::move(scratch)) {}

cl::Kernel Porter::kernel(const char *name, const Volume &volume) const {
    return {device_.build({kernels::frame::samples, kernels::volume::porter},
                          Defines().set("HAS_IMAGES", 0).set("ENCODING", volume.sample())),
            name};
}

void Porter::load(const Volume &input, const VolumeTile &tile, const Intake &intake, const cl::Buffer &canvas) {
    std::array<std::vector<int>, 3> wanted;
    std::vector<cl_int> places; // In the box, of the canvas's samples along one axis after another.
    Triple box_sides{};
    for (size_t axis = 0; axis < tile.size(); axis++) {
        std::vector<int> &own = wanted[axis];
        std::ranges::copy_if(tile[axis].positions, std::back_inserter(own), [](int position) { return position >= 0; });
        std::ranges::sort(own);
        own.erase(std::unique(own.begin(), own.end()), own.end());
        box_sides[axis] = static_cast<int>(own.size());
        for (const int position : tile[axis].positions)
            places.push_back(position < 0 ? -1
                                          : static_cast<int>(std::ranges::lower_bound(own, position) - own.begin()));
    }

    const PackedBox box(input, std::move(wanted));
    std::array<cl::Event, 2> crossed;
    for (size_t piece = 0; piece < box.pieces(); piece++) {
        if (piece >= 2)
            crossed[piece % 2].wait();
        std::byte *staging = workspace_.staging(piece % 2);
        box.pack(piece, staging);
        device_.queue().enqueueWriteBuffer(scratch_, CL_FALSE, box.offset(piece), box.bytes(piece), staging, nullptr,
                                           &crossed[piece % 2]);
        device_.queue().flush();
    }
    crossed[(box.pieces() - 1) % 2].wait();

    const Size size = canvas_of(tile);
    const cl::Buffer table(device_.context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, places.size() * sizeof(cl_int),
                           places.data());
    cl::Kernel load = kernel("load_tile", input);
    set_arguments(load, 0, canvas, to_argument(sides_of(size)), size.width + spare_, scratch_, to_argument(box_sides),
                  table, cl_float4{{intake.factor, intake.term, intake.lowest, intake.outside}});
    device_.launch(load, cl::NDRange(size.width + spare_, size.height, size.depth), {64, 2, 1});
}

void Porter::store(const cl::Buffer &canvas, const VolumeTile &tile, const Outlet &outlet, const Volume &output) {
    std::array<std::vector<int>, 3> results;
    Triple first{}, count{}, origin{};
    for (size_t axis = 0; axis < tile.size(); axis++) {
        const TileAxis &own = tile[axis];
        results[axis].assign(own.positions.begin() + own.first, own.positions.begin() + own.first + own.count);
        first[axis] = own.first;
        count[axis] = own.count;
        origin[axis] = results[axis][0];
    }
    const Size size = canvas_of(tile);
    cl::Kernel store = kernel("store_tile", output);
    set_arguments(store, 0, canvas, to_argument(sides_of(size)), size.width + spare_, scratch_, to_argument(count),
                  to_argument(first), to_argument(origin), cl_float2{{outlet.factor, outlet.term}},
                  cl_int{outlet.dither.has_value()}, outlet.dither.value_or(0));
    device_.launch(store, cl::NDRange(count[0], count[1], count[2]), {64, 2, 1});

    const PackedBox box(output, std::move(results));
    std::array<cl::Event, 2> crossed;
    const auto fetch = [&](size_t piece) {
        device_.queue().enqueueReadBuffer(scratch_, CL_FALSE, box.offset(piece), box.bytes(piece),
                                          workspace_.staging(piece % 2), nullptr, &crossed[piece % 2]);
        device_.queue().flush();
    };
    fetch(0);
    for (size_t piece = 0; piece < box.pieces(); piece++) {
        if (piece + 1 < box.pieces())
            fetch(piece + 1);
        crossed[piece % 2].wait();
        box.unpack(piece, workspace_.staging(piece % 2));
    }
}

std::future<void> claim_pages(const Volume &output) {
    return std::async([output] {
        const Size size = output.size();
        const size_t row_bytes = static_cast<size_t>(size.width) * output.sample_bytes();
        in_parallel(size.depth, [&](int z) {
            for (int y = 0; y < size.height; y++)
                for (size_t at = 0; at < row_bytes; at += page_bytes)
                    output.at(0, y, z)[at] = {};
        });
    });
}

} // namespace quell
