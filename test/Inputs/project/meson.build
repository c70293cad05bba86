project('app', 'c')
executable('app', 'main.c', 'spmv.c')
