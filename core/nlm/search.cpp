#include "nlm/search.hpp"

#include "base/error.hpp"
#include "nlm/integral.hpp"
#include "nlm/tiled.hpp"

namespace quell {

quell_nlmeans_kernel choose_kernel(const Traits &traits, const SearchShape &shape, quell_nlmeans_kernel wanted) {
    if (wanted == QUELL_NLMEANS_KERNEL_INTEGRAL)
        return wanted;
    // A smaller window does not repay the sums of squares.
    const bool prefers_bytes = traits.multiplies_bytes && shape.window() >= 7;
    if (wanted == QUELL_NLMEANS_KERNEL_BYTES || (wanted == QUELL_NLMEANS_KERNEL_AUTO && prefers_bytes)) {
        if (fits_byte_tile(traits, shape))
            return QUELL_NLMEANS_KERNEL_BYTES;
        if (wanted == QUELL_NLMEANS_KERNEL_BYTES)
            throw Error(QUELL_ERROR_LIMIT,
                        "kernel=bytes takes only 8-bit samples, box patches up to 7 and windows up to "
                        "29, with no guide, no joint planes and a cutoff up to 0.5. Leave the kernel option unset");
    }
    const bool for_gpu = wanted == QUELL_NLMEANS_KERNEL_AUTO ? traits.gpu : wanted == QUELL_NLMEANS_KERNEL_GPU;
    if (for_gpu ? fit_gpu_tile(traits, shape).has_value() : fit_cpu_tile(traits, shape).has_value())
        return for_gpu ? QUELL_NLMEANS_KERNEL_GPU : QUELL_NLMEANS_KERNEL_CPU;
    if (wanted == QUELL_NLMEANS_KERNEL_AUTO)
        return QUELL_NLMEANS_KERNEL_INTEGRAL;
    throw Error(QUELL_ERROR_LIMIT, "kernel=", for_gpu ? "gpu" : "cpu", " has no tile for a patch of ", shape.patch(),
                " and a window of ", shape.window(), " on ", traits.name, ". Leave the kernel option unset");
}

std::unique_ptr<Search> make_search(Device &device, const Storage &storage, const SearchPlan &plan,
                                    quell_nlmeans_kernel kernel) {
    const auto announce = [&](const char *name) {
        device.log()(QUELL_LOG_DEBUG, "Patch ", plan.shape.patch(), ", window ", plan.shape.window(),
                     ": kernel=", name);
    };
    if (kernel == QUELL_NLMEANS_KERNEL_BYTES) {
        announce("bytes");
        return make_byte_search(device, storage, plan);
    }
    if (kernel == QUELL_NLMEANS_KERNEL_GPU) {
        announce("gpu");
        return make_gpu_search(device, storage, plan, fit_gpu_tile(device.traits(), plan.shape).value());
    }
    if (kernel == QUELL_NLMEANS_KERNEL_CPU) {
        announce("cpu");
        return make_cpu_search(device, storage, plan, fit_cpu_tile(device.traits(), plan.shape).value());
    }
    announce("integral");
    return make_integral_search(device, storage, plan);
}

} // namespace quell
