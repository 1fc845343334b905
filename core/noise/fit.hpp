// Fits a noise model to a survey: one spectrum, times a variance that is a function of the level.
#pragma once

#include "noise/level_curve.hpp"
#include "noise/survey.hpp"

namespace quell {

NoiseModel fit_noise(const Survey &survey, NoiseShape shape);

} // namespace quell
