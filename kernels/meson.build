embedded_kernels = custom_target('kernels',
  input: files(
    'images.cl',
    'immerkaer.cl',
    'nlm.cl',
    'nlm_cpu.cl',
    'nlm_gpu.cl',
    'nlm_integral.cl',
    'samples.cl',
  ),
  output: ['kernels.hpp', 'kernels.cpp'],
  command: [find_program('embed.py'), '@OUTPUT@', '@INPUT@'],
)
