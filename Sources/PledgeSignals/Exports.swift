@_exported import PledgeAdapters
