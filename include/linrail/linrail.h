/* Linrail: linear algebra on GPUs and CPUs. This header includes all the others but mpi.h. */
#ifndef LINRAIL_LINRAIL_H
#define LINRAIL_LINRAIL_H

#include <linrail/cells.h>
#include <linrail/context.h>
#include <linrail/counts_io.h>
#include <linrail/direct.h>
#include <linrail/io.h>
#include <linrail/knn.h>
#include <linrail/krylov.h>
#include <linrail/matrix.h>
#include <linrail/order.h>
#include <linrail/pca.h>
#include <linrail/qr.h>
#include <linrail/report.h>
#include <linrail/source.h>
#include <linrail/triangular.h>

#endif
