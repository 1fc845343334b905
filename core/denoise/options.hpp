// The options of the quell filter, and what its presets stand for.
#pragma once

#include "denoise/classic.hpp"
#include "frame/method.hpp"

namespace quell {

struct Preset {
    int radius; ///< The delay, and the frames that the classic method searches on each side.
    int log2_motion_cell;
    int sampled_blocks;
    int still_search_radius;
    ClassicRecipe classic;
};

Preset preset_of(const quell_denoise_params &params);

/// Whether any of the camera's figures is given.
bool has_camera(const quell_denoise_params &params);

/// The model that the options ask for, or imply.
quell_model model_of(const quell_denoise_params &params);

bool is_noise_given(const quell_denoise_params &params);

/// Whether the options, as they are now, ask for the network.
bool is_learned(const quell_denoise_params &params, const Layout &layout);

/// Whether the classic method looks for events. Fast colour video does without.
bool keeps_events(const quell_denoise_params &params, const Layout &layout);

/// Of either method, as a command can change from one to the other.
Reach reach_of(const quell_denoise_params &params);

/// Throws if an option is out of range, or contradicts another.
void check_options(const quell_denoise_params &params);

} // namespace quell
