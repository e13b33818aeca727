project(
  'npqmle', 'cpp', 'cython',
  meson_version: '>=1.3',
  default_options: ['cpp_std=c++17', 'buildtype=release'],
)

py = import('python').find_installation(pure: false)
cpp = meson.get_compiler('cpp')
openmp = dependency('openmp', language: 'cpp', required: get_option('openmp'))
headers = include_directories('csrc')
gnu = cpp.get_argument_syntax() == 'gcc'

checks = get_option('bounds_checks') ? 'True' : 'False'
add_project_arguments(
  '-Xboundscheck=' + checks, '-Xinitializedcheck=' + checks, '-Xwraparound=False',
  '-Xcdivision=True', '-Xauto_pickle=False',
  language: 'cython',
)
if gnu
  # Neither flag changes a result: they only let sqrt and comparisons be vectorised.
  add_project_arguments('-fno-math-errno', '-fno-trapping-math', language: 'cpp')
  # A formula is only fast once its helpers are inlined and its jets live in registers.
  inlining = cpp.get_id() == 'gcc' ? [
    '--param=max-inline-insns-single=20000', '--param=inline-unit-growth=400',
    '--param=large-function-insns=100000', '--param=large-stack-frame=100000',
  ] : ['-mllvm', '-inlinehint-threshold=20000']
  add_project_arguments(inlining, language: 'cpp')
endif

py.extension_module(
  '_machine', 'csrc/_machine.pyx',
  include_directories: headers, dependencies: openmp,
  override_options: ['cython_language=cpp'], install: true, subdir: 'npqmle',
)

# The core is compiled once for each vector width; npqmle/_native.py loads the widest that runs.
builds = {'baseline': []}
if cpp.get_define('__x86_64__') != '' and cpp.get_define('__GNUC__') != ''
  builds += {'avx2': ['-mavx2', '-mfma'], 'avx512': ['-mavx512f', '-mavx512dq', '-mfma']}
endif
foreach name, flags : builds
  py.extension_module(
    '_core_' + name, 'csrc/_core.pyx',
    cython_args: ['--module-name', 'npqmle._core_' + name], cpp_args: flags,
    include_directories: headers, dependencies: openmp,
    override_options: ['cython_language=cpp'], install: true, subdir: 'npqmle',
  )
endforeach

install_subdir(
  'npqmle',
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: ['__pycache__', 'candidates/__pycache__'],
)
