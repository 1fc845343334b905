core_sources = files(
  'api/bilateral.cpp',
  'api/denoise.cpp',
  'api/device.cpp',
  'api/fft.cpp',
  'api/filter.cpp',
  'api/frequency.cpp',
  'api/grain.cpp',
  'api/nlmeans.cpp',
  'bilateral/bilateral.cpp',
  'bilateral/exact.cpp',
  'bilateral/grid.cpp',
  'bilateral/sampling.cpp',
  'bilateral/tiles.cpp',
  'cl/device.cpp',
  'cl/discovery.cpp',
  'cl/external_memory.cpp',
  'cl/failure.cpp',
  'cl/pocl.cpp',
  'denoise/analysis.cpp',
  'denoise/classic.cpp',
  'denoise/classic_method.cpp',
  'denoise/coarse_scale.cpp',
  'denoise/denoise.cpp',
  'denoise/events.cpp',
  'denoise/groups.cpp',
  'denoise/long_window.cpp',
  'denoise/options.cpp',
  'denoise/output.cpp',
  'denoise/scales.cpp',
  'denoise/shrinkage.cpp',
  'denoise/spikes.cpp',
  'denoise/still_pilot.cpp',
  'denoise/summary.cpp',
  'fft/bandpass.cpp',
  'fft/convolve.cpp',
  'fft/deconvolve.cpp',
  'fft/engine.cpp',
  'fft/impulse.cpp',
  'fft/spectra.cpp',
  'frame/buffer_transfer.cpp',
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
  'frame/widener.cpp',
  'grain/autoregression.cpp',
  'grain/meter.cpp',
  'grain/model.cpp',
  'grain/removed.cpp',
  'grain/scaling.cpp',
  'grain/segmenter.cpp',
  'grain/table.cpp',
  'grain/table_file.cpp',
  'learned/cascade.cpp',
  'learned/cells.cpp',
  'learned/learned_method.cpp',
  'learned/quads.cpp',
  'learned/stage.cpp',
  'learned/tiling.cpp',
  'motion/cuts.cpp',
  'motion/flow.cpp',
  'motion/launcher.cpp',
  'motion/registration.cpp',
  'motion/ring.cpp',
  'motion/search.cpp',
  'network/convolver.cpp',
  'network/models.cpp',
  'network/network.cpp',
  'network/packing.cpp',
  'nlm/arguments.cpp',
  'nlm/integral.cpp',
  'nlm/nlmeans.cpp',
  'nlm/search.cpp',
  'nlm/tiled.cpp',
  'noise/device_model.cpp',
  'noise/estimator.cpp',
  'noise/fit.cpp',
  'noise/immerkaer.cpp',
  'noise/level_curve.cpp',
  'noise/model.cpp',
  'noise/sampler.cpp',
  'noise/scene.cpp',
  'noise/selection.cpp',
  'noise/survey.cpp',
  'noise/tracker.cpp',
)

public_headers = include_directories('include')
is_windows = host_machine.system() == 'windows'
dynamic_loader = is_windows ? [] : meson.get_compiler('cpp').find_library('dl')
core_dependencies = [dependency('OpenCL'), dependency('threads'), dynamic_loader]
# A DLL knows no hidden symbols, and would export all.
only_the_api = is_windows ? '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map' : []

# By itself, as VkFFT takes as long to compile as all the rest. It only plans, so it need not be optimised.
transform = static_library('transform', 'fft/transform.cpp',
  include_directories: public_headers,
  dependencies: core_dependencies,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: ['optimization=0', 'b_sanitize=none'],
  pic: true,
)

# Apart from the rest, which then need not be compiled again when a kernel or a model changes.
embedded = static_library('embedded', embedded_kernels,
  custom_target('weights',
    input: files(
      '../weights/fast.safetensors',
      '../weights/balanced.safetensors',
      '../weights/best.safetensors',
      '../weights/balanced-repair.safetensors',
      '../weights/best-repair.safetensors',
    ),
    output: 'weights.cpp',
    command: [find_program('network/embed_weights.py'), '@OUTPUT@', '@INPUT@'],
  ),
  include_directories: public_headers,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)

libquell = library('quell', core_sources, embedded_kernels[0],
  link_whole: [transform, embedded],
  include_directories: public_headers,
  dependencies: core_dependencies,
  cpp_args: '-DQUELL_VERSION="@0@"'.format(meson.project_version()),
  gnu_symbol_visibility: 'inlineshidden',
  link_args: only_the_api,
  kwargs: is_windows ? {'name_prefix': ''} : {'soversion': 0},
  install: true,
)
# For the tests and the training, which reach internals that the C API does not show.
core_objects = []
foreach target : [libquell, transform, embedded]
  core_objects += target.extract_all_objects(recursive: false)
endforeach
core_headers = include_directories('.', 'include')

install_headers('include/quell/fft.h', 'include/quell/quell.h', subdir: 'quell')

import('pkgconfig').generate(libquell,
  description: 'Video filters on OpenCL',
  subdirs: '.',
  libraries_private: ['-lstdc++', '-lm'], # For a static link from C.
)

quell_dep = declare_dependency(link_with: libquell, include_directories: public_headers)
meson.override_dependency('quell', quell_dep)
