"""Noise as sensors, film and processing leave it."""

import math

import torch
from chance import Chance, filtered, frequencies, gaussian
from formats import SIDE, Format, mix, neutral, to_rgb, to_yuv
from torch import Tensor


def normalised(noise: Tensor) -> Tensor:
    return noise / (noise[:, :1].square().mean((1, 3, 4), keepdim=True).sqrt() + 1e-12)


def fresh_and_fixed(chance: Chance, frames: int) -> Tensor:
    """White noise, of which a part may be the sensor's fixed pattern, or linger from a temporal filter."""
    noise = torch.randn(chance.clips, frames, 3, SIDE, SIDE)
    lingering = (chance.uniform(0.1, 0.7) * chance.happens(0.08))[:, 0]
    for frame in range(1, frames):
        noise[:, frame] = lingering * noise[:, frame - 1] + (1 - lingering**2).sqrt() * noise[:, frame]
    noise += torch.randn_like(noise[:, :1]) * chance.spread(0.08, 0.55) * chance.happens(0.33)
    noise += torch.randn_like(noise[..., :1]) * chance.spread(0.03, 0.3) * chance.happens(0.08)
    return noise + torch.randn_like(noise[:, :1, :, :1]) * chance.spread(0.03, 0.3) * chance.happens(0.05)


def grain_response(chance: Chance, largest: float) -> Tensor:
    """From white to coarse: blurred by optics, scaling or along the lines, with a long tail, or sharpened."""
    across, down = frequencies()
    size, stretch = chance.spread(0.25, largest), chance.spread(0.6, 2.2).where(chance.happens(0.25), 1)
    blur = gaussian(size, stretch) + chance.uniform(0, 0.3) * chance.happens(0.25)
    tail = (1 + (2 * math.pi * size) ** 2 * (across**2 + down**2)) ** -chance.uniform(0.4, 1.2)
    halfway = torch.cos(math.pi * across) * torch.cos(math.pi * down)  # A shift by half a sample.
    response = torch.where(chance.happens(0.2), tail, blur).where(~chance.happens(0.1), halfway)
    return response * (1 + chance.uniform(0.2, 1.5) * chance.happens(0.15) * (1 - gaussian(2 * size + 0.5)))


def level_curve(chance: Chance, light: Tensor) -> Tensor:
    """The deviation at each level: even, rising as from photons, or falling or humped as after gamma."""
    rising = ((light + chance.spread(0.003, 0.3)) / 0.45).sqrt()
    falling = ((light + chance.uniform(0.1, 0.3)) / 0.5) ** -chance.uniform(0.3, 1.1)
    floor = chance.uniform(0.2, 0.7)
    hump = floor + (1.2 - floor) * torch.exp(-(((light - chance.uniform(0.05, 0.55)) / chance.uniform(0.18, 0.5)) ** 2))
    return torch.where(chance.happens(0.35), rising.where(chance.happens(0.5), falling), hump).where(
        chance.happens(0.8), 1
    )


def plain_noise(chance: Chance, form: Format, clean: Tensor) -> Tensor:
    """Even noise that is alike in every plane: mostly white, or correlated between neighbours."""
    noise = torch.randn_like(clean)
    noise = filtered(noise, grain_response(chance, 0.9)).where(chance.happens(0.3), noise)
    return normalised(form.subsampled(noise))


def grain(chance: Chance, form: Format, clean: Tensor) -> Tensor:
    """Grain in the brightness and blotches in the colour, both by level."""
    noise = fresh_and_fixed(chance, clean.shape[1])
    noise[:, :, :1] = filtered(noise[:, :, :1], grain_response(chance, 1.2))
    noise[:, :, 1:] = filtered(noise[:, :, 1:], grain_response(chance, 1.6) * gaussian(chance.uniform(0, 4)))
    noise = normalised(form.subsampled(noise))
    noise[:, :, 1:] *= chance.spread(0.25, 1.1) * chance.spread(0.8, 1.25, 3)[:, :, 1:] * ~chance.happens(0.07)
    light = clean.mean(2, keepdim=True) if form.is_rgb else clean[:, :, :1]
    noise = form.subsampled(noise * level_curve(chance, light.clamp(0, 1)))
    return to_rgb(noise + neutral()) if form.is_rgb else noise


def count_photons(chance: Chance, noisy: Tensor, clean: Tensor) -> tuple[Tensor, Tensor]:
    """Replaces the noisy clips by counts, down to a fraction of a photon at white."""
    at_white = chance.spread(0.3, 200)
    step = 1 / (at_white + 5 * at_white.sqrt() + 4)
    step = step.minimum(chance.spread(1, 8).floor() / 255).where(chance.happens(0.6), step)
    return (torch.poisson(clean * at_white) * step).clamp(max=1), clean * at_white * step


def demosaic(samples: Tensor) -> Tensor:
    """Keeps each site's own colour of a Bayer pattern. Red and blue are interpolated as differences from green."""
    rows, columns = torch.arange(SIDE)[:, None] % 2, torch.arange(SIDE) % 2
    red, green, blue = ((rows + columns == site).float() for site in range(3))
    across, down = (torch.cos(2 * math.pi * frequency) for frequency in frequencies())
    filled = filtered(samples[:, :, 1] * green, 1 + (across + down) / 2)
    square = (1 + across) * (1 + down)
    reds, blues = (
        filled + filtered((samples[:, :, index] - filled) * sites, square) for index, sites in ((0, red), (2, blue))
    )
    return torch.stack([reds, filled, blues], 2)


def camera_noise(chance: Chance, form: Format, rgb: Tensor) -> Tensor:
    """Shot and read noise through white balance, demosaicing, a colour matrix, gamma, smoothing and sharpening."""
    gamma, toe = chance.uniform(1.8, 2.6), chance.spread(0.004, 0.05)
    light = (rgb + toe) ** gamma
    balance = chance.uniform(1.2, 2.4, 3) ** torch.tensor([1, 0, 1]).view(3, 1, 1)
    read = chance.spread(0.002, 0.08)
    noise = fresh_and_fixed(chance, rgb.shape[1]) * (light * balance + read * balance**2).sqrt()
    noise = demosaic(noise).where(chance.happens(0.85), noise)
    saturation = chance.uniform(1, 2).view(-1, 1, 1)
    noise = mix(saturation * torch.eye(3) + (1 - saturation) / 3, noise)
    # The curve's slope, which a real tone curve keeps finite in the dark and lowers in the highlights.
    noise *= (light + chance.spread(0.003, 0.05)) ** (1 / gamma - 1) * (1 - chance.uniform(0, 0.8) * rgb**2)
    noise = to_yuv(noise) - neutral()
    kept = chance.uniform(0.1, 1)
    sharpening = 1 + chance.uniform(0, 1.5) * (1 - gaussian(chance.uniform(0.6, 1.5)))
    noise[:, :, :1] = filtered(noise[:, :, :1], (kept + (1 - kept) * gaussian(chance.spread(0.5, 5))) * sharpening)
    noise[:, :, 1:] = filtered(noise[:, :, 1:], gaussian(chance.spread(0.4, 4.5)))
    noise = filtered(noise, gaussian(chance.uniform(0, 0.7)))
    noise /= noise[:, :1, :1].square().mean((3, 4), keepdim=True).sqrt()
    if form.is_rgb:
        return to_rgb(noise + neutral())
    return form.subsampled(noise)
