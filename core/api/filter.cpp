#include "api/boundary.hpp"

using namespace quell;

constexpr int max_async_depth = 32;

StreamSpec quell::read_stream(const quell_stream_params *params) {
    const quell_stream_params stream = read_params("stream", params, quell_stream_defaults);
    const Layout layout(read_params("format", stream.format, quell_format_defaults));
    std::optional<Layout> second;
    if (stream.second) {
        const quell_format format = read_params("second", stream.second, quell_format_defaults);
        require(format.width > 0 && format.height > 0, "The kernel or guide is empty: it is ", format.width, "x",
                format.height);
        second.emplace(format);
    }

    require_range("planes", stream.planes, QUELL_UNSET, (1 << QUELL_MAX_PLANES) - 1);
    require_range("border", stream.border, QUELL_BORDER_DEFAULT, QUELL_BORDER_SKIP);
    require(stream.reserved == 0 && stream.reserved_too == 0, "reserved must be 0");
    require_range("output", stream.output, QUELL_OUTPUT_SAME, QUELL_OUTPUT_FLOAT);
    require(stream.output == QUELL_OUTPUT_SAME || layout.is_grey_or_planar_rgb(),
            "output=float is for grey and planar RGB. Convert the frames to one of those first");
    require(stream.interlaced == 0 || stream.interlaced == 1 || stream.interlaced == QUELL_AUTO,
            "interlaced must be 0, 1 or QUELL_AUTO");
    require_range("async_depth", stream.async_depth, 1, max_async_depth);
    require(stream.bits == 0 || !layout.is_float(), "bits is for integer formats: float has a full scale of 1");
    require(stream.bits >= 0 && stream.bits <= layout.depth(), "bits is ", stream.bits, ", but the format has ",
            layout.depth(), " bits");
    const unsigned planes = stream.planes == QUELL_UNSET ? (1U << layout.colour_plane_count()) - 1
                                                         : stream.planes & ((1U << layout.plane_count()) - 1);
    return {.layout = layout,
            .second = second,
            .planes = planes,
            .bits = stream.bits,
            .border = stream.border,
            .interlaced = stream.interlaced,
            .async_depth = stream.async_depth,
            .interrupt = stream.interrupt,
            .float_output = stream.output == QUELL_OUTPUT_FLOAT};
}

void quell_format_defaults(quell_format *format, size_t size) {
    quell_format defaults{};
    defaults.plane_count = 1;
    for (int index = 0; index < QUELL_MAX_PLANES; index++) {
        defaults.planes[index].array = index;
        defaults.planes[index].step = 1;
    }
    write_defaults(format, size, defaults);
}

void quell_stream_defaults(quell_stream_params *params, size_t size) {
    quell_stream_params defaults{};
    defaults.planes = QUELL_UNSET;
    defaults.async_depth = 1;
    write_defaults(params, size, defaults);
}

quell_status quell_filter_push(quell_filter *filter, const quell_frame *frame, const quell_frame *second,
                               unsigned flags) {
    if (!filter)
        return QUELL_ERROR_ARGUMENT;
    return guarded(filter->stream.device().log(), [&] {
        require((flags & ~(QUELL_PUSH_BYPASS | QUELL_PUSH_INTERLACED)) == 0, "flags has unknown bits: ", flags);
        if (frame)
            filter->stream.push(*frame, second, flags);
        else
            filter->stream.end();
    });
}

int quell_filter_ready(const quell_filter *filter) {
    return filter && filter->stream.ready();
}

quell_status quell_filter_pull(quell_filter *filter, const quell_frame *output) {
    if (!filter)
        return QUELL_ERROR_ARGUMENT;
    if (!filter->stream.ready())
        return filter->stream.finished() ? QUELL_END : QUELL_AGAIN;
    return guarded(filter->stream.device().log(), [&] {
        require(output != nullptr, "output is null");
        filter->stream.pull(*output);
    });
}

int quell_filter_delay(const quell_filter *filter) {
    return filter ? filter->stream.delay() : 0;
}

int quell_filter_reach(const quell_filter *filter, int *step) {
    return report_reach(filter ? filter->stream.reach() : Reach{}, step);
}

const quell_measurement *quell_filter_measurement(const quell_filter *filter, int index) {
    return filter ? filter->stream.measurements().at(index) : nullptr;
}

void quell_filter_destroy(quell_filter *filter) {
    if (filter)
        guarded(filter->stream.device().log(), [&] { filter->stream.sum_up(); });
    delete filter;
}
