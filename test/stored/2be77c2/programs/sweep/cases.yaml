sweep:
  case:
    wifi: {radio.model: 80211p, radio.rate_mbps: 12}
    disc: {radio.model: ideal, radio.range_m: 300}
