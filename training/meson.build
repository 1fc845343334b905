shared_module('quell-features', 'features.cpp',
  objects: core_objects,
  include_directories: core_headers,
  dependencies: core_dependencies,
  build_by_default: get_option('tests'),
)
