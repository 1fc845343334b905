core_sources = files(
  'api/bilateral.cpp',
  'api/denoise.cpp',
  'api/device.cpp',
  'api/fft.cpp',
  'api/filter.cpp',
  'api/frequency.cpp',
  'api/nlmeans.cpp',
  'bilateral/bilateral.cpp',
  'bilateral/exact.cpp',
  'bilateral/grid.cpp',
  'bilateral/sampling.cpp',
  'bilateral/tiles.cpp',
  'cl/device.cpp',
  'cl/discovery.cpp',
  'cl/failure.cpp',
  'cl/pocl.cpp',
  'denoise/denoise.cpp',
  'denoise/motion.cpp',
  'denoise/options.cpp',
  'denoise/stages.cpp',
  'denoise/still_pilot.cpp',
  'denoise/survey.cpp',
  'denoise/workspace.cpp',
  'fft/bandpass.cpp',
  'fft/convolve.cpp',
  'fft/deconvolve.cpp',
  'fft/engine.cpp',
  'fft/impulse.cpp',
  'fft/spectra.cpp',
  'frame/extents.cpp',
  'frame/frames.cpp',
  'frame/grouping.cpp',
  'frame/host_transfer.cpp',
  'frame/image_transfer.cpp',
  'frame/layers.cpp',
  'frame/layout.cpp',
  'frame/port.cpp',
  'frame/rows.cpp',
  'frame/scan.cpp',
  'frame/stream.cpp',
  'nlm/arguments.cpp',
  'nlm/integral.cpp',
  'nlm/nlmeans.cpp',
  'nlm/search.cpp',
  'nlm/tiled.cpp',
  'noise/fit.cpp',
  'noise/immerkaer.cpp',
  'noise/model.cpp',
  'noise/tracker.cpp',
  'noise/witnesses.cpp',
)

public_headers = include_directories('include')
core_dependencies = [dependency('OpenCL'), dependency('threads'), meson.get_compiler('cpp').find_library('dl')]

# By itself, as VkFFT takes as long to compile as all the rest. It only plans, so it need not be optimised.
transform = static_library('transform', 'fft/transform.cpp',
  include_directories: public_headers,
  dependencies: core_dependencies,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: ['optimization=0', 'b_sanitize=none'],
  pic: true,
)

libquell = library('quell', core_sources, embedded_kernels,
  link_whole: transform,
  include_directories: public_headers,
  dependencies: core_dependencies,
  cpp_args: '-DQUELL_VERSION="@0@"'.format(meson.project_version()),
  gnu_symbol_visibility: 'inlineshidden',
  soversion: 0,
  install: true,
)
install_headers('include/quell/fft.h', 'include/quell/quell.h', subdir: 'quell')

import('pkgconfig').generate(libquell,
  description: 'Video filters on OpenCL',
  subdirs: '.',
  libraries_private: ['-lstdc++', '-lm'], # For a static link from C.
)

quell_dep = declare_dependency(link_with: libquell, include_directories: public_headers)
meson.override_dependency('quell', quell_dep)
