#include "fft/engine.hpp"

#include <algorithm>
#include <utility>

#include "base/arithmetic.hpp"
#include "kernels.hpp"

namespace quell {
namespace {

constexpr int canvas_item_rows = 4;

/// Keeps a transform within nine times the plane, unless both are small.
int widest_margin(int side) {
    return std::max(side, 1024);
}

} // namespace

Engine::Engine(Device &device, const StreamSpec &spec, const Storage &storage, Samples samples, int more_buffers,
               const std::function<int(int)> &kind_of)
    : device_(device), storage_(storage), border_(spec.border_or(QUELL_BORDER_MIRROR)), samples_(samples),
      buffer_count_(2 + more_buffers) {
    const auto key_of = [&](int plane) {
        const quell_plane &own = spec.layout.format().planes[plane];
        return std::tuple(own.log2_subsampling_x, own.log2_subsampling_y, kind_of(plane));
    };
    for (int plane = 0; plane < spec.layout.plane_count(); plane++) {
        if (!has_plane(spec.planes, plane))
            continue;
        const auto sheet =
            std::ranges::find(sheets_, key_of(plane), [&](const Sheet &other) { return key_of(other.planes[0]); });
        (sheet == sheets_.end() ? sheets_.emplace_back() : *sheet).planes.push_back(plane);
    }

    if (samples != Samples::linear || spec.layout.is_float())
        extents_.emplace(device, storage.source);
    Defines defines;
    storage.define(defines);
    defines.set("BORDER", border_)
        .set("ROWS", canvas_item_rows)
        .set("MEASURED", extents_.has_value())
        .set("POSITIVE", samples == Samples::positive);
    const cl::Program program =
        device.build({kernels::frame::samples, kernels::fft::spectra, kernels::fft::canvas}, defines);
    one_ = device.one();
    extend_ = cl::Kernel(program, "extend");
    crop_ = cl::Kernel(program, "crop");
}

Size Engine::size_of(const Sheet &sheet) const {
    const Plane &plane = storage_.source.layout().planes()[sheet.planes[0]];
    return {plane.width, plane.height};
}

float Engine::black_of(int plane) const {
    const Layout &layout = storage_.source.layout();
    return plane < (layout.format().colour == QUELL_COLOUR_RGB ? layout.colour_plane_count() : 1) ? black_ : 0;
}

/// After which the extended plane repeats, where that is a fast length; else 0.
int Engine::period(int side) const {
    const int length = border_ == QUELL_BORDER_REPEAT ? side : border_ == QUELL_BORDER_MIRROR ? 2 * side : 0;
    return length == fast_length(length) ? length : 0;
}

void Engine::pad(Sheet &sheet, Size margin) {
    const auto length = [&](int side, int room) {
        const int padded = fast_length(side + 2 * room);
        return period(side) ? std::min(padded, period(side)) : padded;
    };
    const Size plane = size_of(sheet);
    const Size size = {length(plane.width, margin.width), length(plane.height, margin.height)};
    if (sheet.spectra && sheet.spectra->size() == size)
        return;
    Transform::require_room(device_.traits(), size, buffer_count_);
    sheet.spectra.reset();
    sheet.buffers.resize(buffer_count_);
    for (cl::Buffer &buffer : sheet.buffers) {
        device_.release(buffer);
        buffer = device_.allocate(Transform::bytes(size), "the transforms");
    }
    const auto twin = std::ranges::find_if(
        sheets_, [&](const Sheet &other) { return other.spectra && other.spectra->size() == size; });
    sheet.spectra = twin == sheets_.end() ? std::make_shared<Spectra>(device_, size) : twin->spectra;
}

void Engine::pad_within_reason(Sheet &sheet, Size margin) {
    const Size plane = size_of(sheet);
    const Size allowed = {std::min(margin.width, widest_margin(plane.width)),
                          std::min(margin.height, widest_margin(plane.height))};
    const bool cut = (allowed.width < margin.width && !period(plane.width)) ||
                     (allowed.height < margin.height && !period(plane.height));
    if (cut && !std::exchange(warned_, true))
        device_.log()(QUELL_LOG_WARNING, "The filter reaches further than the most padding, ", allowed.width, "x",
                      allowed.height, " samples, so the border is only approximate");
    pad(sheet, allowed);
}

void Engine::fit(Sheet &sheet, const std::function<void()> &make_gain) {
    const auto margin = [](int reach, int length, int side) {
        // A response that fills the canvas may go on past it.
        return std::max(reach < length * 3 / 8 ? reach : length, (length - side) / 2);
    };
    const Size plane = size_of(sheet);
    for (Size size{}; size != sheet.spectra->size();) {
        size = sheet.spectra->size();
        make_gain();
        const Size reach = sheet.spectra->reach_of(sheet.gain(), sheet.canvas());
        pad_within_reason(
            sheet, {margin(reach.width, size.width, plane.width), margin(reach.height, size.height, plane.height)});
    }
}

void Engine::extend(const Sheet &sheet, int plane, const cl::Buffer &canvas) {
    const Frames &source = storage_.source;
    if (extents_)
        extents_->measure(plane);
    source.set_images(extend_, set_arguments(extend_, 0, canvas, sheet.spectra->size_argument(), source.buffer(),
                                             source.planes(), plane, extents_ ? extents_->buffer() : source.planes(),
                                             black_of(plane)));
    const Size size = sheet.spectra->size();
    device_.launch(extend_, cl::NDRange(size.width + 2, divide_up(size.height, canvas_item_rows)), {64, 2});
}

void Engine::crop(const Sheet &sheet, int plane) {
    const Frames &source = storage_.source;
    source.set_images(crop_, set_arguments(crop_, 0, sheet.canvas(), sheet.spectra->size_argument(), source.buffer(),
                                           source.planes(), plane, extents_ ? extents_->buffer() : source.planes(),
                                           black_of(plane), storage_.target.buffer(), static_cast<float>(sheet.factor),
                                           samples_ == Samples::linear ? sheet.gain() : one_));
    const Size size = size_of(sheet);
    device_.launch(crop_, cl::NDRange(size.width, divide_up(size.height, canvas_item_rows)), {64, 2});
}

void Engine::filter(bool conjugate) {
    for (const Sheet &sheet : sheets_) {
        for (const int plane : sheet.planes) {
            extend(sheet, plane, sheet.canvas());
            sheet.spectra->filter(sheet.canvas(), sheet.gain(), conjugate);
            crop(sheet, plane);
        }
    }
}

} // namespace quell
