executable('denoise', 'denoise.c', dependencies: quell_dep)
