"""Kinds of noise for the quality benchmark. Each takes planes as [frame, y, x] and a random generator."""

import numpy as np


def white(sigma):
    return lambda planes, random: [plane + sigma * random.standard_normal(plane.shape) for plane in planes]


def coarse(sigma):
    """Neighbours correlate by 0.5, as after demosaicing or scaling."""

    def add(plane, random):
        noise = random.standard_normal(plane.shape)
        for axis in (1, 2):
            noise = (noise + np.roll(noise, 1, axis)) / np.sqrt(2)
        return plane + sigma * noise

    return lambda planes, random: [add(plane, random) for plane in planes]


def photons(at_white):
    return lambda planes, random: [random.poisson(plane * (at_white / 255)) * (255 / at_white) for plane in planes]


def camera(sigma):
    """For 4:2:0. Grain that is strongest in the lower mid-tones, and blotches of colour."""

    def smoothed(shape, passes, random):
        noise = random.standard_normal(shape)
        for axis in (1, 2) * passes:
            noise = noise + 0.4 * (np.roll(noise, 1, axis) + np.roll(noise, -1, axis))
        return noise / noise.std()

    def add(planes, random):
        light, *colours = planes
        deviation = sigma * np.interp(light, [16, 70, 140, 235], [0.7, 1.1, 0.8, 0.4])
        grain = (smoothed(light.shape, 1, random) + smoothed(light.shape, 0, random)) / np.sqrt(2)
        blotches = [0.6 * deviation[:, ::2, ::2] * smoothed(plane.shape, 3, random) for plane in colours]
        return [light + deviation * grain, *map(np.add, colours, blotches)]

    return add
