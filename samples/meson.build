executable('denoise', 'denoise.c', dependencies: quell_dep)

foreach package : ['chunks', 'media']
  install_subdir(package, exclude_directories: '__pycache__', install_dir: get_option('datadir') / 'quell/samples')
endforeach
install_data('denoise-av1', 'denoise-chunks', 'denoise-tiff', 'denoise.c', 'filtergraph.c',
  install_dir: get_option('datadir') / 'quell/samples',
)
install_data('microscope/camera.py', 'microscope/live', 'microscope/micromanager.py',
  install_dir: get_option('datadir') / 'quell/samples/microscope',
)
