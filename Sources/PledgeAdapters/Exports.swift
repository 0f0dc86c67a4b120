@_exported import Pledge
