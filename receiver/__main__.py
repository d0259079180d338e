from receiver.service import ReceiverSettings, build
from semwire.serving.process import run

if __name__ == "__main__":
    run(build, ReceiverSettings)
