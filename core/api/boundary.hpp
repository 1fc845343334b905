// What every function of the C API shares: its handles, exceptions as codes, and structs that grow.
#pragma once

#include <algorithm>
#include <cstring>
#include <new>

#include "cl/failure.hpp"
#include "frame/stream.hpp"

struct quell_device {
    quell::Device device;
};

struct quell_filter {
    quell::Stream stream;
};

namespace quell::grain {
class Table;
}

struct quell_grain_table {
    std::shared_ptr<quell::grain::Table> table;
};

namespace quell {

/// Runs `body`, and turns whatever it throws into one logged message and a status.
template <typename Body>
quell_status guarded(const Log &log, const Body &body) noexcept {
    try {
        try {
            body();
            return QUELL_OK;
        } catch (const cl::Error &failure) {
            throw explain(failure);
        }
    } catch (const Error &error) {
        log.write(QUELL_LOG_ERROR, error.what());
        return error.status();
    } catch (const std::bad_alloc &) {
        log.write(QUELL_LOG_ERROR, "Out of host memory");
        return QUELL_ERROR_MEMORY;
    } catch (const std::exception &error) {
        log.write(QUELL_LOG_ERROR, error.what());
        return QUELL_ERROR_DEVICE;
    }
}

/// Writes as much of `defaults` as the caller's struct has room for.
template <typename Params>
void write_defaults(Params *params, size_t size, Params defaults) {
    if (!params)
        return;
    defaults.size = size;
    std::memset(params, 0, size);
    std::memcpy(params, &defaults, std::min(size, sizeof(Params)));
}

/// The caller's struct, with defaults for the fields that its header did not have yet.
template <typename Params>
Params read_params(const char *name, const Params *params, void (*defaults)(Params *, size_t)) {
    require(params != nullptr, name, " is null");
    require(params->size > sizeof(size_t), name, " was not filled by its defaults function");
    require(params->size <= sizeof(Params), name, " comes from a newer quell.h than this library, ", quell_version());
    Params whole;
    defaults(&whole, sizeof whole);
    std::memcpy(&whole, params, params->size);
    return whole;
}

StreamSpec read_stream(const quell_stream_params *params);

inline int report_reach(Reach reach, int *step) {
    if (step)
        *step = reach.step;
    return reach.frames;
}

/// The same from options alone. Those that cannot be read have no limit.
template <typename Params>
int report_reach(const Params *params, void (*defaults)(Params *, size_t), Reach (*reach_of)(const Params &),
                 int *step) {
    Reach reach = {QUELL_UNSET};
    guarded(Log(), [&] { reach = reach_of(read_params("params", params, defaults)); });
    return report_reach(reach, step);
}

/// The body of each filter's create function. `maker` takes the stream and the parameters, and returns a MakeMethod.
template <typename Params, typename Maker>
quell_status create_filter(const quell_device *device, const quell_stream_params *stream, const Params *params,
                           void (*defaults)(Params *, size_t), quell_filter **filter, const Maker &maker) {
    if (!device || !filter)
        return QUELL_ERROR_ARGUMENT;
    *filter = nullptr;
    return guarded(device->device.log(), [&] {
        StreamSpec spec = read_stream(stream);
        const Params whole = read_params("params", params, defaults);
        if constexpr (requires { whole.impulse; })
            spec.second_role = whole.impulse == QUELL_IMPULSE_FIRST ? Second::first_kernel : Second::kernel;
        *filter = new quell_filter{Stream(device->device, spec, maker(spec, whole))};
    });
}

/// The same for a filter that is one method.
template <typename MethodType, typename Params>
quell_status create_filter(const quell_device *device, const quell_stream_params *stream, const Params *params,
                           void (*defaults)(Params *, size_t), quell_filter **filter) {
    return create_filter(device, stream, params, defaults, filter, [&](const StreamSpec &, const Params &whole) {
        return [owner = device->device, whole](const StreamSpec &part) {
            return std::make_unique<MethodType>(owner, part, whole);
        };
    });
}

template <typename MethodType, typename Params>
void update_method(Method &method, const Params &params) {
    auto *own = dynamic_cast<MethodType *>(&method);
    require(own != nullptr, "The filter is of another kind than the update function");
    own->update(params);
}

/// The body of each filter's update function.
template <typename MethodType, typename Params>
quell_status update_filter(quell_filter *filter, const Params *params, void (*defaults)(Params *, size_t),
                           void (*update)(Method &, const Params &) = update_method<MethodType, Params>) {
    if (!filter)
        return QUELL_ERROR_ARGUMENT;
    return guarded(filter->stream.device().log(), [&] {
        filter->stream.update(
            [update, whole = read_params("params", params, defaults)](Method &method) { update(method, whole); });
    });
}

} // namespace quell
