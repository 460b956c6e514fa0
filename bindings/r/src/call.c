/* Crossing between R and the library: callbacks, interrupts and conditions. */
#include "handle.h"

#include <R_ext/Utils.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

static void call_package(SEXP call) {
    PROTECT(call);
    SEXP name = PROTECT(Rf_mkString("linrail"));
    SEXP package = PROTECT(R_FindNamespace(name));
    Rf_eval(call, package);
    UNPROTECT(3);
}

void refuse(const char *format, ...) {
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    SEXP text = PROTECT(Rf_mkString(message));
    call_package(Rf_lang2(Rf_install("refuse"), text));
    Rf_error("%s", message);
}

void begin_call(handle *plan) {
    hold_releases();
    plan->is_busy = true;
    plan->outer = plan->device->running;
    plan->device->running = plan;
}

void end_call(handle *plan) {
    plan->device->running = plan->outer;
    plan->is_busy = false;
    resume_releases();
    if (plan->is_unwinding) {
        plan->is_unwinding = false;
        R_ContinueUnwind(plan->unwind);
    }
}

static void stop_jump(void *landing, Rboolean is_jumping) {
    if (is_jumping)
        longjmp(*(jmp_buf *)landing, 1);
}

bool run_guarded(handle *plan, SEXP (*work)(void *), void *data) {
    jmp_buf landing;
    if (plan->is_unwinding)
        return false;
    if (setjmp(landing)) {
        plan->is_unwinding = true;
        return false;
    }
    R_UnwindProtect(work, data, stop_jump, &landing, plan->unwind);
    return true;
}

typedef struct progress {
    SEXP plan;
    const char *stage;
    double fraction;
} progress;

static SEXP show_progress(void *data) {
    const progress *now = data;
    SEXP device = field_of(now->plan, "device");
    if (field_of(device, "progress") != R_NilValue) {
        SEXP stage = PROTECT(Rf_mkString(now->stage));
        SEXP fraction = PROTECT(Rf_ScalarReal(now->fraction));
        Rf_eval(PROTECT(Rf_lang3(Rf_install("progress"), stage, fraction)), device);
        UNPROTECT(3);
    }
    R_CheckUserInterrupt();
    return R_NilValue;
}

int poll_progress(void *data, const char *stage, double fraction) {
    handle *device = data;
    if (!device->running)
        return 0;
    progress now = {device->running->owner, stage, fraction};
    device->is_polling = true;
    bool goes_on = run_guarded(device->running, show_progress, &now);
    device->is_polling = false;
    return !goes_on;
}

SEXP conclude(handle *plan, linrail_status status, SEXP value) {
    PROTECT(value);
    SEXP report = PROTECT(report_of(plan, status));
    if (value != R_NilValue)
        Rf_setAttrib(value, Rf_install("report"), report);
    bool is_best_effort = status == LINRAIL_INACCURATE || status == LINRAIL_NOT_CONVERGED;
    SEXP best = is_best_effort && Rf_isMatrix(value) ? value : R_NilValue;
    call_package(Rf_lang4(Rf_install("signal_outcome"), plan->owner, report, best));
    UNPROTECT(2);
    return value;
}
