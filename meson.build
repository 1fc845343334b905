project('quell', 'c', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  # Headers take most of the time to compile and to lint, so each target is one unit. Its files must not repeat a name.
  default_options: ['buildtype=release', 'c_std=c11', 'cpp_std=c++20', 'warning_level=2', 'unity=on', 'unity_size=1000'],
)

subdir('kernels')
subdir('core')
subdir('python')
if not get_option('python')
  subdir('tools')
  subdir('samples')
  install_subdir('docs', exclude_files: 'quell.1', install_dir: get_option('datadir') / 'doc/quell', strip_directory: true)
endif
if get_option('tests')
  subdir('tests')
endif

summary({'Tests': get_option('tests'), 'Python package': get_option('python')}, bool_yn: true)
