// The options of the quell filter, and what its presets stand for.
#pragma once

#include "denoise/stages.hpp"

namespace quell {

struct Preset {
    int radius; ///< Frames searched on each side.
    int log2_motion_cell;
    int survey_blocks;
    int still_window_radius;
    /// The first follows the still pilot. The others, in turn, are for planes that have neighbours.
    std::vector<Stage> stages;
};

Preset preset_of(const quell_denoise_params &params);

/// Whether any of the camera's figures is given.
bool has_camera(const quell_denoise_params &params);

/// Throws if an option is out of range, or contradicts another.
void check_options(const quell_denoise_params &params);

} // namespace quell
