executable('quell-devices', 'devices.c', dependencies: quell_dep)
