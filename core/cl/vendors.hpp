// The limits on GPU kernels' shapes that differ by vendor. NVIDIA's were timed. Intel's and AMD's are ones that their
// compilers keep in registers, which `tools/test vendors` checks.
#pragma once

#include <cstdint>

namespace quell {

/// Rows, columns and shifts are the most that one item takes.
struct VendorShapes {
    int nlmeans_rows, nlmeans_shifts;
    int bilateral_rows;
    int network_rows, network_columns;
    /// The compiler copies a kernel's argument to scratch memory if it is indexed by a variable.
    bool copies_arguments;
    /// Every sub-group has 32 or 64 items. A kernel that found that out for itself would spill.
    bool wide_sub_groups;
};

// clang-format off
constexpr VendorShapes nvidia_shapes = {6, 7, 15, 4, 8, false, false};
constexpr VendorShapes amd_shapes    = {4, 3, 10, 4, 8, true,  true};
constexpr VendorShapes intel_shapes  = {2, 1,  4, 3, 4, true,  false};
constexpr VendorShapes other_shapes  = {4, 7, 15, 4, 4, false, false};
// clang-format on

/// Vendors' IDs, which are those of the PCI bus.
constexpr uint32_t amd_vendor_id = 0x1002, intel_vendor_id = 0x8086;

} // namespace quell
