// The host's side of nlm.cl.
#pragma once

#include "nlm/search.hpp"

namespace quell {

/// Mirrors Search in nlm.cl.
struct SearchArguments {
    cl_float4 scales, allowances, limits;
    cl_ulong source_bytes, guide_bytes;
    cl_int slots, slot, before, after;
};

/// The frames that distances are measured on.
inline const Frames &measured_frames(const Storage &storage) {
    return storage.second ? *storage.second : storage.source;
}

Defines search_defines(const Storage &storage, const SearchShape &shape);

SearchArguments search_arguments(const Storage &storage, const SearchPlan &plan, const Moment &moment,
                                 const Strengths &strengths);

/// Sets a kernel's SEARCH_PARAMS, which start at argument `first`.
void set_search(cl::Kernel &kernel, cl_uint first, const Storage &storage, const cl::Buffer &jobs,
                const SearchArguments &arguments);

} // namespace quell
