if get_option('python')
  packages = import('python').find_installation().get_install_dir(pure: true)
  tag = 'python-runtime'
  # A wheel cannot hold the links of a versioned library, so it gets the same objects under a plain name.
  # It goes to the folder for libraries: among the Python files it would tie the wheel to one version of Python.
  shared_library('libquell',
    objects: core_objects,
    dependencies: core_dependencies,
    link_language: 'cpp',
    link_args: only_the_api,
    name_prefix: '',
    name_suffix: is_windows ? 'dll' : 'so',
    install: true,
    install_tag: tag,
  )
else
  # For samples/denoise-tiff, which finds it beside its own folder. It then uses the system's libquell.
  packages = get_option('datadir') / 'quell/python'
  tag = 'runtime'
endif

install_subdir('quell', exclude_directories: ['__pycache__', 'tiff/__pycache__'], install_dir: packages, install_tag: tag)
install_data('../core/include/quell/quell.h', '../core/include/quell/volume.h', install_dir: packages / 'quell', install_tag: tag)
