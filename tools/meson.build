private_libraries = get_option('libdir') / 'quell'

executable('quell-devices', 'devices.c', dependencies: quell_dep, install: true, install_dir: private_libraries)
executable('quell-check', 'check/cases.cpp', 'check/clip.cpp', 'check/main.cpp',
  dependencies: quell_dep,
  install: true,
  install_dir: private_libraries,
)

from_programs = run_command('realpath', '-m', '-s', '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / private_libraries,
  check: true,
)
configure_file(
  input: 'launcher',
  output: 'quell',
  configuration: {'LIBRARIES': from_programs.stdout().strip()},
  install_dir: get_option('bindir'),
  install_mode: 'rwxr-xr-x',
)
install_man('../docs/quell.1')
meson.add_install_script('install-libavfilter', get_option('prefix') / private_libraries)
