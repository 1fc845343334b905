gtest = [dependency('gtest_main'), dependency('gmock')]

# The tests take the library's objects, to reach the few internals that the C API does not show.
test_headers = include_directories('.', '../core', '../core/include')
test_support = static_library('support',
  'reference/bilateral.cpp',
  'reference/frequency.cpp',
  'reference/nlmeans.cpp',
  'reference/picture.cpp',
  'support/bilateral.cpp',
  'support/denoise.cpp',
  'support/ffmpeg.cpp',
  'support/follows.cpp',
  'support/formats.cpp',
  'support/frequency.cpp',
  'support/library.cpp',
  'support/nlmeans.cpp',
  'support/scenes.cpp',
  'support/subjects.cpp',
  objects: [libquell.extract_all_objects(recursive: false), transform.extract_all_objects(recursive: false)],
  include_directories: test_headers,
  dependencies: [gtest, core_dependencies],
  override_options: 'optimization=1',
)
layer = shared_library('opencl-layer', 'layer/layer.cpp',
  include_directories: test_headers,
  dependencies: meson.get_compiler('cpp').find_library('dl'),
  override_options: ['optimization=1', 'b_sanitize=none'],
)
support = declare_dependency(
  link_with: test_support,
  include_directories: test_headers,
  dependencies: core_dependencies,
)

# Compiling the cases takes longer than running them, so they are not optimised.
executable('core-tests',
  'core/api_test.cpp',
  'core/bilateral_test.cpp',
  'core/convolve_test.cpp',
  'core/deconvolve_test.cpp',
  'core/denoise_test.cpp',
  'core/faults_test.cpp',
  'core/frames_test.cpp',
  'core/nlmeans_kernels_test.cpp',
  'core/nlmeans_test.cpp',
  'core/noise_estimate_test.cpp',
  'core/pocl_test.cpp',
  'core/stream_test.cpp',
  link_with: layer,
  dependencies: [support, gtest],
  override_options: 'optimization=0',
)
executable('filter-tests',
  'filter/denoise_test.cpp',
  'filter/errors_test.cpp',
  'filter/every_filter_test.cpp',
  'filter/formats_test.cpp',
  'filter/frequency_test.cpp',
  'filter/launcher_test.cpp',
  'filter/nlmeans_test.cpp',
  link_with: layer,
  dependencies: [support, gtest],
  override_options: 'optimization=0',
)
executable('quell-tune', 'bench/tune.cpp', dependencies: support, override_options: 'optimization=0')
executable('quell-endure', 'bench/endure.cpp', link_with: layer, dependencies: support, override_options: 'optimization=1')
