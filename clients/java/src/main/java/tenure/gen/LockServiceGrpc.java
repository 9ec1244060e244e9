package tenure.gen;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * Locks with fencing tokens.
 * The metadata `tenure-namespace` picks the namespace, which is "default" when absent. A lock's name is any text of
 * 1 to 512 bytes.
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class LockServiceGrpc {

  private LockServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "tenure.v1.LockService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<tenure.gen.HoldRequest,
      tenure.gen.HoldResponse> getHoldMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Hold",
      requestType = tenure.gen.HoldRequest.class,
      responseType = tenure.gen.HoldResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.BIDI_STREAMING)
  public static io.grpc.MethodDescriptor<tenure.gen.HoldRequest,
      tenure.gen.HoldResponse> getHoldMethod() {
    io.grpc.MethodDescriptor<tenure.gen.HoldRequest, tenure.gen.HoldResponse> getHoldMethod;
    if ((getHoldMethod = LockServiceGrpc.getHoldMethod) == null) {
      synchronized (LockServiceGrpc.class) {
        if ((getHoldMethod = LockServiceGrpc.getHoldMethod) == null) {
          LockServiceGrpc.getHoldMethod = getHoldMethod =
              io.grpc.MethodDescriptor.<tenure.gen.HoldRequest, tenure.gen.HoldResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.BIDI_STREAMING)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Hold"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.HoldRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.HoldResponse.getDefaultInstance()))
              .setSchemaDescriptor(new LockServiceMethodDescriptorSupplier("Hold"))
              .build();
        }
      }
    }
    return getHoldMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.LeaseRequest,
      tenure.gen.LeaseResponse> getLeaseMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Lease",
      requestType = tenure.gen.LeaseRequest.class,
      responseType = tenure.gen.LeaseResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.BIDI_STREAMING)
  public static io.grpc.MethodDescriptor<tenure.gen.LeaseRequest,
      tenure.gen.LeaseResponse> getLeaseMethod() {
    io.grpc.MethodDescriptor<tenure.gen.LeaseRequest, tenure.gen.LeaseResponse> getLeaseMethod;
    if ((getLeaseMethod = LockServiceGrpc.getLeaseMethod) == null) {
      synchronized (LockServiceGrpc.class) {
        if ((getLeaseMethod = LockServiceGrpc.getLeaseMethod) == null) {
          LockServiceGrpc.getLeaseMethod = getLeaseMethod =
              io.grpc.MethodDescriptor.<tenure.gen.LeaseRequest, tenure.gen.LeaseResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.BIDI_STREAMING)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Lease"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.LeaseRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.LeaseResponse.getDefaultInstance()))
              .setSchemaDescriptor(new LockServiceMethodDescriptorSupplier("Lease"))
              .build();
        }
      }
    }
    return getLeaseMethod;
  }

  private static volatile io.grpc.MethodDescriptor<tenure.gen.WatchRequest,
      tenure.gen.WatchResponse> getWatchMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Watch",
      requestType = tenure.gen.WatchRequest.class,
      responseType = tenure.gen.WatchResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
  public static io.grpc.MethodDescriptor<tenure.gen.WatchRequest,
      tenure.gen.WatchResponse> getWatchMethod() {
    io.grpc.MethodDescriptor<tenure.gen.WatchRequest, tenure.gen.WatchResponse> getWatchMethod;
    if ((getWatchMethod = LockServiceGrpc.getWatchMethod) == null) {
      synchronized (LockServiceGrpc.class) {
        if ((getWatchMethod = LockServiceGrpc.getWatchMethod) == null) {
          LockServiceGrpc.getWatchMethod = getWatchMethod =
              io.grpc.MethodDescriptor.<tenure.gen.WatchRequest, tenure.gen.WatchResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Watch"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.WatchRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  tenure.gen.WatchResponse.getDefaultInstance()))
              .setSchemaDescriptor(new LockServiceMethodDescriptorSupplier("Watch"))
              .build();
        }
      }
    }
    return getWatchMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static LockServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<LockServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<LockServiceStub>() {
        @java.lang.Override
        public LockServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new LockServiceStub(channel, callOptions);
        }
      };
    return LockServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static LockServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<LockServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<LockServiceBlockingV2Stub>() {
        @java.lang.Override
        public LockServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new LockServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return LockServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static LockServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<LockServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<LockServiceBlockingStub>() {
        @java.lang.Override
        public LockServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new LockServiceBlockingStub(channel, callOptions);
        }
      };
    return LockServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static LockServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<LockServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<LockServiceFutureStub>() {
        @java.lang.Override
        public LockServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new LockServiceFutureStub(channel, callOptions);
        }
      };
    return LockServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * Locks with fencing tokens.
   * The metadata `tenure-namespace` picks the namespace, which is "default" when absent. A lock's name is any text of
   * 1 to 512 bytes.
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * One lock for the life of one stream.
     * Send `acquire`. Send `keep_alive` at the interval given, while queued too. Work once `granted`, then send
     * `release`. Stop work when the stream ends, or when the TTL has passed since you sent the last message that was
     * answered. A `granted` that follows `queued` answers no message.
     * </pre>
     */
    default io.grpc.stub.StreamObserver<tenure.gen.HoldRequest> hold(
        io.grpc.stub.StreamObserver<tenure.gen.HoldResponse> responseObserver) {
      return io.grpc.stub.ServerCalls.asyncUnimplementedStreamingCall(getHoldMethod(), responseObserver);
    }

    /**
     * <pre>
     * One lease with any number of locks and waits. It outlives the stream: `open` resumes it on any coordinator.
     * </pre>
     */
    default io.grpc.stub.StreamObserver<tenure.gen.LeaseRequest> lease(
        io.grpc.stub.StreamObserver<tenure.gen.LeaseResponse> responseObserver) {
      return io.grpc.stub.ServerCalls.asyncUnimplementedStreamingCall(getLeaseMethod(), responseObserver);
    }

    /**
     * <pre>
     * The present state of some locks, and then each change. If it ends as unavailable, watch again and compare.
     * </pre>
     */
    default void watch(tenure.gen.WatchRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.WatchResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getWatchMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service LockService.
   * <pre>
   * Locks with fencing tokens.
   * The metadata `tenure-namespace` picks the namespace, which is "default" when absent. A lock's name is any text of
   * 1 to 512 bytes.
   * </pre>
   */
  public static abstract class LockServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return LockServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service LockService.
   * <pre>
   * Locks with fencing tokens.
   * The metadata `tenure-namespace` picks the namespace, which is "default" when absent. A lock's name is any text of
   * 1 to 512 bytes.
   * </pre>
   */
  public static final class LockServiceStub
      extends io.grpc.stub.AbstractAsyncStub<LockServiceStub> {
    private LockServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected LockServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new LockServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * One lock for the life of one stream.
     * Send `acquire`. Send `keep_alive` at the interval given, while queued too. Work once `granted`, then send
     * `release`. Stop work when the stream ends, or when the TTL has passed since you sent the last message that was
     * answered. A `granted` that follows `queued` answers no message.
     * </pre>
     */
    public io.grpc.stub.StreamObserver<tenure.gen.HoldRequest> hold(
        io.grpc.stub.StreamObserver<tenure.gen.HoldResponse> responseObserver) {
      return io.grpc.stub.ClientCalls.asyncBidiStreamingCall(
          getChannel().newCall(getHoldMethod(), getCallOptions()), responseObserver);
    }

    /**
     * <pre>
     * One lease with any number of locks and waits. It outlives the stream: `open` resumes it on any coordinator.
     * </pre>
     */
    public io.grpc.stub.StreamObserver<tenure.gen.LeaseRequest> lease(
        io.grpc.stub.StreamObserver<tenure.gen.LeaseResponse> responseObserver) {
      return io.grpc.stub.ClientCalls.asyncBidiStreamingCall(
          getChannel().newCall(getLeaseMethod(), getCallOptions()), responseObserver);
    }

    /**
     * <pre>
     * The present state of some locks, and then each change. If it ends as unavailable, watch again and compare.
     * </pre>
     */
    public void watch(tenure.gen.WatchRequest request,
        io.grpc.stub.StreamObserver<tenure.gen.WatchResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncServerStreamingCall(
          getChannel().newCall(getWatchMethod(), getCallOptions()), request, responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service LockService.
   * <pre>
   * Locks with fencing tokens.
   * The metadata `tenure-namespace` picks the namespace, which is "default" when absent. A lock's name is any text of
   * 1 to 512 bytes.
   * </pre>
   */
  public static final class LockServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<LockServiceBlockingV2Stub> {
    private LockServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected LockServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new LockServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * One lock for the life of one stream.
     * Send `acquire`. Send `keep_alive` at the interval given, while queued too. Work once `granted`, then send
     * `release`. Stop work when the stream ends, or when the TTL has passed since you sent the last message that was
     * answered. A `granted` that follows `queued` answers no message.
     * </pre>
     */
    @io.grpc.ExperimentalApi("https://github.com/grpc/grpc-java/issues/10918")
    public io.grpc.stub.BlockingClientCall<tenure.gen.HoldRequest, tenure.gen.HoldResponse>
        hold() {
      return io.grpc.stub.ClientCalls.blockingBidiStreamingCall(
          getChannel(), getHoldMethod(), getCallOptions());
    }

    /**
     * <pre>
     * One lease with any number of locks and waits. It outlives the stream: `open` resumes it on any coordinator.
     * </pre>
     */
    @io.grpc.ExperimentalApi("https://github.com/grpc/grpc-java/issues/10918")
    public io.grpc.stub.BlockingClientCall<tenure.gen.LeaseRequest, tenure.gen.LeaseResponse>
        lease() {
      return io.grpc.stub.ClientCalls.blockingBidiStreamingCall(
          getChannel(), getLeaseMethod(), getCallOptions());
    }

    /**
     * <pre>
     * The present state of some locks, and then each change. If it ends as unavailable, watch again and compare.
     * </pre>
     */
    @io.grpc.ExperimentalApi("https://github.com/grpc/grpc-java/issues/10918")
    public io.grpc.stub.BlockingClientCall<?, tenure.gen.WatchResponse>
        watch(tenure.gen.WatchRequest request) {
      return io.grpc.stub.ClientCalls.blockingV2ServerStreamingCall(
          getChannel(), getWatchMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service LockService.
   * <pre>
   * Locks with fencing tokens.
   * The metadata `tenure-namespace` picks the namespace, which is "default" when absent. A lock's name is any text of
   * 1 to 512 bytes.
   * </pre>
   */
  public static final class LockServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<LockServiceBlockingStub> {
    private LockServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected LockServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new LockServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * The present state of some locks, and then each change. If it ends as unavailable, watch again and compare.
     * </pre>
     */
    public java.util.Iterator<tenure.gen.WatchResponse> watch(
        tenure.gen.WatchRequest request) {
      return io.grpc.stub.ClientCalls.blockingServerStreamingCall(
          getChannel(), getWatchMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service LockService.
   * <pre>
   * Locks with fencing tokens.
   * The metadata `tenure-namespace` picks the namespace, which is "default" when absent. A lock's name is any text of
   * 1 to 512 bytes.
   * </pre>
   */
  public static final class LockServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<LockServiceFutureStub> {
    private LockServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected LockServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new LockServiceFutureStub(channel, callOptions);
    }
  }

  private static final int METHODID_WATCH = 0;
  private static final int METHODID_HOLD = 1;
  private static final int METHODID_LEASE = 2;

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
        case METHODID_WATCH:
          serviceImpl.watch((tenure.gen.WatchRequest) request,
              (io.grpc.stub.StreamObserver<tenure.gen.WatchResponse>) responseObserver);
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
        case METHODID_HOLD:
          return (io.grpc.stub.StreamObserver<Req>) serviceImpl.hold(
              (io.grpc.stub.StreamObserver<tenure.gen.HoldResponse>) responseObserver);
        case METHODID_LEASE:
          return (io.grpc.stub.StreamObserver<Req>) serviceImpl.lease(
              (io.grpc.stub.StreamObserver<tenure.gen.LeaseResponse>) responseObserver);
        default:
          throw new AssertionError();
      }
    }
  }

  public static final io.grpc.ServerServiceDefinition bindService(AsyncService service) {
    return io.grpc.ServerServiceDefinition.builder(getServiceDescriptor())
        .addMethod(
          getHoldMethod(),
          io.grpc.stub.ServerCalls.asyncBidiStreamingCall(
            new MethodHandlers<
              tenure.gen.HoldRequest,
              tenure.gen.HoldResponse>(
                service, METHODID_HOLD)))
        .addMethod(
          getLeaseMethod(),
          io.grpc.stub.ServerCalls.asyncBidiStreamingCall(
            new MethodHandlers<
              tenure.gen.LeaseRequest,
              tenure.gen.LeaseResponse>(
                service, METHODID_LEASE)))
        .addMethod(
          getWatchMethod(),
          io.grpc.stub.ServerCalls.asyncServerStreamingCall(
            new MethodHandlers<
              tenure.gen.WatchRequest,
              tenure.gen.WatchResponse>(
                service, METHODID_WATCH)))
        .build();
  }

  private static abstract class LockServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    LockServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return tenure.gen.LockProto.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("LockService");
    }
  }

  private static final class LockServiceFileDescriptorSupplier
      extends LockServiceBaseDescriptorSupplier {
    LockServiceFileDescriptorSupplier() {}
  }

  private static final class LockServiceMethodDescriptorSupplier
      extends LockServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    LockServiceMethodDescriptorSupplier(java.lang.String methodName) {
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
      synchronized (LockServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new LockServiceFileDescriptorSupplier())
              .addMethod(getHoldMethod())
              .addMethod(getLeaseMethod())
              .addMethod(getWatchMethod())
              .build();
        }
      }
    }
    return result;
  }
}
