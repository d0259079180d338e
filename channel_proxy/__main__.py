from channel_proxy.service import ProxySettings, build
from semwire.serving.process import run

if __name__ == "__main__":
    run(build, ProxySettings)
