package tenure.gen;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * Counters that start from a value in the caller's own database. Values are unique and rising, and can have gaps.
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class SequenceServiceGrpc {

  private SequenceServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "tenure.v1.SequenceService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<tenure.gen.NextRequest,
      tenure.gen.NextResponse> getNextMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Next",
      requestType = tenure.gen.NextRequest.class,
      responseType = tenure.gen.NextResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<tenure.gen.NextRequest,
      tenure.gen.NextResponse> getNextMethod() {
    io.grpc.MethodDescriptor<tenure.gen.NextRequest, tenure.gen.NextResponse> getNextMethod;
    if ((getNextMethod = SequenceServiceGrpc.getNextMethod) == null) {
      synchronized (SequenceServiceGrpc.class) {
        if ((getNextMethod = SequenceServiceGrpc.getNextMethod) == null) {
          SequenceServiceGrpc.getNextMethod = getNextMethod =
              io.grpc.MethodDescriptor.<tenure.gen.NextRequest, tenure.gen.NextResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Next"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.NextRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.NextResponse.getDefaultInstance()))
              .setSchemaDescriptor(new SequenceServiceMethodDescriptorSupplier("Next"))
              .build();
        }
      }
    }
    return getNextMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static SequenceServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<SequenceServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<SequenceServiceStub>() {
        @java.lang.Override
        public SequenceServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new SequenceServiceStub(channel, callOptions);
        }
      };
    return SequenceServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static SequenceServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<SequenceServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<SequenceServiceBlockingV2Stub>() {
        @java.lang.Override
        public SequenceServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new SequenceServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return SequenceServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static SequenceServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<SequenceServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<SequenceServiceBlockingStub>() {
        @java.lang.Override
        public SequenceServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new SequenceServiceBlockingStub(channel, callOptions);
        }
      };
    return SequenceServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static SequenceServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<SequenceServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<SequenceServiceFutureStub>() {
        @java.lang.Override
        public SequenceServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new SequenceServiceFutureStub(channel, callOptions);
        }
      };
    return SequenceServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * Counters that start from a value in the caller's own database. Values are unique and rising, and can have gaps.
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * Takes the next values. If the answer has `seed_lock`, acquire that lock and ask again. If it still has, read the
     * highest value in use, ask once more with `seed`, and release.
     * A call that fails may have taken its values. In a recovery it is refused with RECOVERING.
     * </pre>
     */
    default void next(tenure.gen.NextRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.NextResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getNextMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service SequenceService.
   * <pre>
   * Counters that start from a value in the caller's own database. Values are unique and rising, and can have gaps.
   * </pre>
   */
  public static abstract class SequenceServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return SequenceServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service SequenceService.
   * <pre>
   * Counters that start from a value in the caller's own database. Values are unique and rising, and can have gaps.
   * </pre>
   */
  public static final class SequenceServiceStub
      extends io.grpc.stub.AbstractAsyncStub<SequenceServiceStub> {
    private SequenceServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected SequenceServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new SequenceServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * Takes the next values. If the answer has `seed_lock`, acquire that lock and ask again. If it still has, read the
     * highest value in use, ask once more with `seed`, and release.
     * A call that fails may have taken its values. In a recovery it is refused with RECOVERING.
     * </pre>
     */
    public void next(tenure.gen.NextRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.NextResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getNextMethod(), getCallOptions()), request, responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service SequenceService.
   * <pre>
   * Counters that start from a value in the caller's own database. Values are unique and rising, and can have gaps.
   * </pre>
   */
  public static final class SequenceServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<SequenceServiceBlockingV2Stub> {
    private SequenceServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected SequenceServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new SequenceServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * Takes the next values. If the answer has `seed_lock`, acquire that lock and ask again. If it still has, read the
     * highest value in use, ask once more with `seed`, and release.
     * A call that fails may have taken its values. In a recovery it is refused with RECOVERING.
     * </pre>
     */
    public tenure.gen.NextResponse next(tenure.gen.NextRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getNextMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service SequenceService.
   * <pre>
   * Counters that start from a value in the caller's own database. Values are unique and rising, and can have gaps.
   * </pre>
   */
  public static final class SequenceServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<SequenceServiceBlockingStub> {
    private SequenceServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected SequenceServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new SequenceServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * Takes the next values. If the answer has `seed_lock`, acquire that lock and ask again. If it still has, read the
     * highest value in use, ask once more with `seed`, and release.
     * A call that fails may have taken its values. In a recovery it is refused with RECOVERING.
     * </pre>
     */
    public tenure.gen.NextResponse next(tenure.gen.NextRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getNextMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service SequenceService.
   * <pre>
   * Counters that start from a value in the caller's own database. Values are unique and rising, and can have gaps.
   * </pre>
   */
  public static final class SequenceServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<SequenceServiceFutureStub> {
    private SequenceServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected SequenceServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new SequenceServiceFutureStub(channel, callOptions);
    }

    /**
     * <pre>
     * Takes the next values. If the answer has `seed_lock`, acquire that lock and ask again. If it still has, read the
     * highest value in use, ask once more with `seed`, and release.
     * A call that fails may have taken its values. In a recovery it is refused with RECOVERING.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<tenure.gen.NextResponse> next(
        tenure.gen.NextRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getNextMethod(), getCallOptions()), request);
    }
  }

  private static final int METHODID_NEXT = 0;

  private static final class MethodHandlers<Req, Resp> implements
      io.grpc.stub.ServerCalls.UnaryMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.ServerStreamingMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.ClientStreamingMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.BidiStreamingMethod<Req, Resp> {
    private final AsyncService serviceImpl;
    private final int methodId;

    MethodHandlers(AsyncService serviceImpl, int methodId) {
      this.serviceImpl = serviceImpl;
      this.methodId = methodId;
    }

    @java.lang.Override
    @java.lang.SuppressWarnings("unchecked")
    public void invoke(Req request, io.grpc.stub.StreamObserver<Resp> responseObserver) {
      switch (methodId) {
        case METHODID_NEXT:
          serviceImpl.next((tenure.gen.NextRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.NextResponse>) responseObserver);
          break;
        default:
          throw new AssertionError();
      }
    }

    @java.lang.Override
    @java.lang.SuppressWarnings("unchecked")
    public io.grpc.stub.StreamObserver<Req> invoke(
        io.grpc.stub.StreamObserver<Resp> responseObserver) {
      switch (methodId) {
        default:
          throw new AssertionError();
      }
    }
  }

  public static final io.grpc.ServerServiceDefinition bindService(AsyncService service) {
    return io.grpc.ServerServiceDefinition.builder(getServiceDescriptor())
        .addMethod(
          getNextMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              tenure.gen.NextRequest,
              tenure.gen.NextResponse>(
                service, METHODID_NEXT)))
        .build();
  }

  private static abstract class SequenceServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    SequenceServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return tenure.gen.SequenceProto.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("SequenceService");
    }
  }

  private static final class SequenceServiceFileDescriptorSupplier
      extends SequenceServiceBaseDescriptorSupplier {
    SequenceServiceFileDescriptorSupplier() {}
  }

  private static final class SequenceServiceMethodDescriptorSupplier
      extends SequenceServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    SequenceServiceMethodDescriptorSupplier(java.lang.String methodName) {
      this.methodName = methodName;
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.MethodDescriptor getMethodDescriptor() {
      return getServiceDescriptor().findMethodByName(methodName);
    }
  }

  private static volatile io.grpc.ServiceDescriptor serviceDescriptor;

  public static io.grpc.ServiceDescriptor getServiceDescriptor() {
    io.grpc.ServiceDescriptor result = serviceDescriptor;
    if (result == null) {
      synchronized (SequenceServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new SequenceServiceFileDescriptorSupplier())
              .addMethod(getNextMethod())
              .build();
        }
      }
    }
    return result;
  }
}
