gtest = [dependency('gtest_main'), dependency('gmock')]

test_headers = [include_directories('.'), core_headers]
test_support = static_library('support',
  'reference/bilateral.cpp',
  'reference/classic.cpp',
  'reference/events.cpp',
  'reference/frequency.cpp',
  'reference/motion.cpp',
  'reference/long_window.cpp',
  'reference/network.cpp',
  'reference/nlmeans.cpp',
  'reference/noise.cpp',
  'reference/picture.cpp',
  'reference/variation.cpp',
  'support/activations.cpp',
  'support/bilateral.cpp',
  'support/denoise.cpp',
  'support/follows.cpp',
  'support/formats.cpp',
  'support/frequency.cpp',
  'support/library.cpp',
  'support/nlmeans.cpp',
  'support/scenes.cpp',
  'support/subjects.cpp',
  objects: core_objects,
  include_directories: test_headers,
  dependencies: [gtest, core_dependencies],
  override_options: 'optimization=1',
)
layer = build_target('opencl-layer', 'layer/layer.cpp',
  target_type: is_windows ? 'static_library' : 'shared_library',
  include_directories: test_headers,
  dependencies: [dependency('OpenCL').partial_dependency(compile_args: true), dynamic_loader],
  link_args: is_windows ? [] : ['-Wl,--no-as-needed', '-lOpenCL'], # Wine loads it too late to be found otherwise.
  override_options: ['optimization=1', 'b_sanitize=none'],
)
support = declare_dependency(
  link_with: test_support,
  include_directories: test_headers,
  sources: embedded_kernels[0],
  dependencies: core_dependencies,
)

# Compiling the cases takes longer than running them, so they are not optimised.
executable('core-tests',
  'core/api_test.cpp',
  'core/bilateral_test.cpp',
  'core/buffers_test.cpp',
  'core/cameras_test.cpp',
  'core/convolve_test.cpp',
  'core/deconvolve_test.cpp',
  'core/denoise_test.cpp',
  'core/details_test.cpp',
  'core/devices_test.cpp',
  'core/faults_test.cpp',
  'core/footage_test.cpp',
  'core/frames_test.cpp',
  'core/grain_test.cpp',
  'core/learned_test.cpp',
  'core/motion_test.cpp',
  'core/long_window_test.cpp',
  'core/network_test.cpp',
  'core/nlmeans_bytes_test.cpp',
  'core/nlmeans_kernels_test.cpp',
  'core/nlmeans_test.cpp',
  'core/noise_estimate_test.cpp',
  'core/noise_fit_test.cpp',
  'core/pocl_test.cpp',
  'core/ranges_test.cpp',
  'core/responses_test.cpp',
  'core/stages_test.cpp',
  'core/stream_test.cpp',
  'core/timelapse_test.cpp',
  'core/volume_test.cpp',
  link_with: layer,
  dependencies: [support, gtest],
  cpp_args: is_windows ? '-Wa,-mbig-obj' : [],
  override_options: 'optimization=0',
)
if is_windows
  subdir_done() # Linux's filter-tests can run ffmpeg.exe.
endif
subdir('cuda')
executable('filter-tests',
  'filter/cuda_test.cpp',
  'filter/denoise_test.cpp',
  'filter/errors_test.cpp',
  'filter/every_filter_test.cpp',
  'filter/footage_test.cpp',
  'filter/formats_test.cpp',
  'filter/frequency_test.cpp',
  'filter/launcher_test.cpp',
  'filter/nlmeans_test.cpp',
  'support/ffmpeg.cpp',
  link_with: layer,
  dependencies: [support, gtest],
  override_options: 'optimization=0',
)
executable('quell-tune', 'bench/tune.cpp', dependencies: support, override_options: 'optimization=0')
executable('quell-endure', 'bench/endure.cpp', link_with: layer, dependencies: support, override_options: 'optimization=1')
foreach name, source : {'vendor-tests': 'vendors/shapes_test.cpp', 'quell-record': 'vendors/record.cpp'}
  executable(name, source, '../tools/check/cases.cpp',
    include_directories: '../tools',
    link_with: layer,
    dependencies: [support, gtest],
    override_options: 'optimization=0',
  )
endforeach
