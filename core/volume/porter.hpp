#pragma once

#include <cfloat>
#include <future>

#include "volume/tiles.hpp"
#include "volume/workspace.hpp"

namespace quell {

/// Carries tiles between volumes on the host and canvases of floats: the host's side of porter.cl. Samples cross the
/// bus in their own type, and the next piece is copied to pinned memory while the last one crosses.
class Porter {
public:
    /// canvas = max(sample * factor + term, lowest), or `outside` where the tile has no position.
    struct Intake {
        float factor = 1, term = 0, lowest = -FLT_MAX, outside = 0;
    };
    /// sample = canvas * factor + term. Integers are dithered by the pattern of that number, if there is one.
    struct Outlet {
        float factor = 1, term = 0;
        std::optional<cl_uint> dither{};
    };

    /// Canvases have rows of `spare` more floats than samples. `scratch` is as large as any of them, and serves each
    /// call while it lasts.
    Porter(Workspace &workspace, int spare, cl::Buffer scratch);

    void load(const Volume &input, const VolumeTile &tile, const Intake &intake, const cl::Buffer &canvas);
    void store(const cl::Buffer &canvas, const VolumeTile &tile, const Outlet &outlet, const Volume &output);

private:
    [[nodiscard]] cl::Kernel kernel(const char *name, const Volume &volume) const;

    Workspace &workspace_;
    const Device &device_;
    int spare_;
    cl::Buffer scratch_;
};

/// Has the system give an output its pages while the device works, as the first write to each is slow. Must be waited
/// for before the first result is stored.
std::future<void> claim_pages(const Volume &output);

} // namespace quell
