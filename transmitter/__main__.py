from semwire.serving.process import run
from semwire.serving.settings import Settings
from transmitter.service import build

if __name__ == "__main__":
    run(build, Settings)
