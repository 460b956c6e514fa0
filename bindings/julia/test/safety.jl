@testset "closed plans on $device" for device in DEVICES
    context = Linrail.Context(; device, threads = 1)
    F, b = Linrail.lu(chain(5); context), ones(5)
    @test occursin("factor_nonzeros", repr("text/plain", F))
    close(context)
    @test near(F \ b, Matrix(chain(5)) \ b)
    @test_throws "closed" Linrail.lu(chain(5); context)
    @test_throws ArgumentError deepcopy(F)
    saved = IOBuffer()
    serialize(saved, F)
    @test_throws "closed" deserialize(seekstart(saved)) \ b
    close(F)
    close(F)
    @test_throws "closed" F \ b
    @test context.handle.pointer == C_NULL
    @test repr("text/plain", F) == "5×5 Linrail.DirectFactorization{Float64} (closed)"
end

@testset "finalizers in the order $order" for order in ([1, 2, 3], [3, 2, 1], [2, 1, 3])
    context = Linrail.Context(; device = last(DEVICES))
    F = Linrail.cholesky(chain(5); context)
    handles = [context.handle, F.handle, Linrail.krylov(chain(5); preconditioner = F).handle]
    foreach(finalize, handles[order])
    @test all(handle -> handle.pointer == C_NULL, handles)
end

@testset "a finalizer does not wait" begin
    F = Linrail.lu(chain(5); device = :cpu)
    @lock F.handle.shared.lock finalize(F.handle)
    @test isopen(F)
    finalize(F.handle)
    @test !isopen(F)
end

@testset "tasks take turns on $device" for device in DEVICES
    A, B = chain(30), randn(30, 4)
    yielding = Linrail.Operator{Float64}(30) do y, x
        yield()
        mul!(y, A, x)
    end
    for F in (Linrail.krylov(yielding; device), Linrail.cholesky(A; device))
        tasks = [Threads.@spawn(F \ B[:, column]) for column in 1:4]
        @test near(stack(fetch.(tasks)), Matrix(A) \ B, 1e-6)
    end
end

@testset "progress and interrupts on $device" for device in DEVICES
    A, action = grid(20), Ref{Any}(() -> nothing)
    F = Linrail.cholesky(A; progress = (_, _) -> action[](), device)
    for (failure, stop) in (EOFError => () -> throw(EOFError()), ArgumentError => () -> close(F))
        action[] = stop
        @test_throws failure Linrail.refactor!(F, A)
    end
    action[] = () -> nothing
    @test logdet(Linrail.refactor!(F, A)) ≈ logdet(Matrix(A))
end

# The signal is sent from inside a call, so that it is sure to be pending while the library works.
function factor_with_sigint(F, A)
    GC.@preserve A Linrail.call(F.handle) do plan
        ccall(:kill, Cint, (Cint, Cint), getpid(), 2)
        Libc.systemsleep(0.3)
        ccall(Linrail.c_function("linrail_direct_factor"), Cint, (Ptr{Cvoid}, Ptr{Float64}, Cint),
              plan, nonzeros(A), 0)
    end
end

@testset "SIGINT cancels the library's work" begin
    A = grid(20)
    F = Linrail.cholesky(A; device = :cpu)
    Base.exit_on_sigint(false)
    @test_throws InterruptException factor_with_sigint(F, A)
    Base.exit_on_sigint(!isinteractive())
    @test Linrail.report(F).status === :cancelled
    @test issuccess(Linrail.refactor!(F, A))
end

const CHOICES = ("direct_method" => Linrail.DIRECT_METHODS, "ordering" => Linrail.ORDERINGS,
                 "pivoting" => Linrail.PIVOTINGS, "precision" => Linrail.PRECISIONS,
                 "triangle" => Linrail.TRIANGLES, "krylov_method" => Linrail.KRYLOV_METHODS,
                 "preconditioner" => Linrail.PRECONDITIONERS, "qr_method" => Linrail.QR_METHODS,
                 "pca_method" => Linrail.PCA_METHODS, "metric" => Linrail.METRICS)

@testset "each $enumeration has the library's number" for (enumeration, choices) in CHOICES
    name_of = Linrail.c_function("linrail_$(enumeration)_name")
    for (place, choice) in enumerate(choices)
        name = unsafe_string(ccall(name_of, Cstring, (Cint,), place - 1))
        @test Symbol(replace(name, "-" => "_")) === choice
    end
end

@testset "limits and libraries" begin
    @test_throws Linrail.MemoryLimitError Linrail.lu(grid(20); memory_limit = 1000, device = :cpu)
    @test_throws Linrail.DeviceUnavailableError Linrail.Context(; device = :cuda, device_index = 99)
    @test_throws ArgumentError Linrail.Context(; threads = -1)
    @test_throws ArgumentError Linrail.lu(chain(3); context = Linrail.Context(), threads = 1)
    cpu = Linrail.device_info(; threads = 1)
    @test cpu.units == 1 && !occursin("USE64BITINT", cpu.libraries)
    @test Linrail.is_compatible(Linrail.version(), pkgversion(Linrail))
    @test_throws "needs 99.0.0" Linrail.open_library(Linrail.library, v"99")
    @test_throws "Pkg.build" Linrail.open_library(tempname(), v"0.1")
    @test isempty(detect_ambiguities(Linrail))
end
