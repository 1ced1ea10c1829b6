// The lock file pins an AWS SDK that runs on Node 20, so its warning about later versions is noise.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
