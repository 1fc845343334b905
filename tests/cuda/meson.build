# FFmpeg refuses a driver that lacks any call in its list, so those that the stand-in does not make up say "not supported".
cuda_headers = dependency('ffnvcodec', required: false)
if cuda_headers.found()
  other_calls = custom_target(
    input: cuda_headers.get_variable('includedir') / 'ffnvcodec/dynlink_loader.h',
    output: 'other_calls.c',
    capture: true,
    command: ['sed', '-nf', files('other_calls.sed'), '@INPUT@'],
  )
  shared_library('cuda', 'driver.cpp', 'sharing.cpp', other_calls,
    soversion: 1,
    dependencies: [cuda_headers, dependency('OpenCL'), dynamic_loader],
    override_options: ['optimization=0', 'b_sanitize=none'],
  )
endif
