/** As Tenure's own client sets them, so that each gRPC contender has a connection of its own and no extra work. */
export const CHANNEL_OPTIONS = {
  "grpc.use_local_subchannel_pool": 1,
  "grpc.enable_http_proxy": 0,
  "grpc.enable_channelz": 0,
  "grpc.enable_retries": 0,
};
