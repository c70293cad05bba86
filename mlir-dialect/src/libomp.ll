; The functions of libomp that generated code calls. They load the library on first use, as compass's
; runtime does, so an object needs no link flags. Without the library, kernels run on one thread.

@library = private constant [12 x i8] c"libomp.so.5\00"
@omp_get_max_threads.name = private constant [20 x i8] c"omp_get_max_threads\00"
@omp_get_thread_num.name = private constant [19 x i8] c"omp_get_thread_num\00"
@omp_get_num_threads.name = private constant [20 x i8] c"omp_get_num_threads\00"
@__kmpc_global_thread_num.name = private constant [25 x i8] c"__kmpc_global_thread_num\00"
@__kmpc_barrier.name = private constant [15 x i8] c"__kmpc_barrier\00"
@__kmpc_fork_call.name = private constant [17 x i8] c"__kmpc_fork_call\00"
@addresses = private global [6 x ptr] zeroinitializer

declare ptr @dlopen(ptr, i32)
declare ptr @dlsym(ptr, ptr)

; The address of a function, or @one if the library is missing.
define private ptr @find(i64 %number, ptr %name) noinline {
entry:
  %slot = getelementptr ptr, ptr @addresses, i64 %number
  %known = load atomic ptr, ptr %slot acquire, align 8
  %new = icmp eq ptr %known, null
  br i1 %new, label %open, label %old
old:
  ret ptr %known
open:
  %handle = call ptr @dlopen(ptr @library, i32 1) ; RTLD_LAZY
  %missing = icmp eq ptr %handle, null
  br i1 %missing, label %keep, label %look
look:
  %symbol = call ptr @dlsym(ptr %handle, ptr %name)
  br label %keep
keep:
  %found = phi ptr [ @one, %open ], [ %symbol, %look ]
  store atomic ptr %found, ptr %slot release, align 8
  ret ptr %found
}

define private i32 @one() {
  ret i32 1
}

define i32 @omp_get_max_threads() {
  %function = call ptr @find(i64 0, ptr @omp_get_max_threads.name)
  %result = call i32 %function()
  ret i32 %result
}

define i32 @omp_get_thread_num() {
  %function = call ptr @find(i64 1, ptr @omp_get_thread_num.name)
  %result = call i32 %function()
  ret i32 %result
}

define i32 @omp_get_num_threads() {
  %function = call ptr @find(i64 2, ptr @omp_get_num_threads.name)
  %result = call i32 %function()
  ret i32 %result
}

define i32 @__kmpc_global_thread_num(ptr %place) {
  %function = call ptr @find(i64 3, ptr @__kmpc_global_thread_num.name)
  %result = call i32 %function(ptr %place)
  ret i32 %result
}

define void @__kmpc_barrier(ptr %place, i32 %thread) {
  %function = call ptr @find(i64 4, ptr @__kmpc_barrier.name)
  call void %function(ptr %place, i32 %thread)
  ret void
}

define void @__kmpc_fork_call(ptr %place, i32 %count, ptr %task, ...) noinline {
  %function = call ptr @find(i64 5, ptr @__kmpc_fork_call.name)
  musttail call void (ptr, i32, ptr, ...) %function(ptr %place, i32 %count, ptr %task, ...)
  ret void
}
