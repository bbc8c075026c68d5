// Holds each host's present level against those of the hosts with the same CPU and device.
#include <algorithm>
#include <cmath>
#include <set>

#include "base/statistics.hpp"
#include "base/units.hpp"
#include "gate/change.hpp"
#include "gate/histories.hpp"

namespace readbench {
namespace {

constexpr std::size_t few_peers = 4;

struct Peer {
  const History* history = nullptr;
  double level = 0;
  std::size_t runs = 0;  // that the level is the mean of; none for a mean over several figures
};

using Peers = std::vector<Peer>;

template <class Value>
std::vector<double> each_of(const Peers& peers, Value value) {
  std::vector<double> values(peers.size());
  std::ranges::transform(peers, values.begin(), value);
  return values;
}

// Of two middle values the faster, so that one of two hosts can be slow.
template <class Value>
double middle_of(const Peers& peers, Value value) {
  const auto values = each_of(peers, value);
  return values[median_index(values)];
}

double level_of(const Peer& peer) { return peer.level; }

// How far above `count` peers with this `spread` noise alone could carry a host.
double reach_of(const Peer& peer, double count, double spread, Intervals& intervals) {
  const auto degrees = static_cast<std::size_t>(count) - 1;
  const double widening = std::sqrt(1 + 1 / count);
  double reach = degrees > 0 ? intervals.t_for(degrees) * spread * widening : HUGE_VAL;
  if (degrees + 1 < few_peers) reach = std::min(reach, std::log1p(Rules{}.margin));
  const auto& fit = peer.history->fit;
  if (peer.runs == 0 || fit.degrees == 0) return reach;

  // Where the nights show the noise, a spread from few peers need not be doubted so much.
  constexpr std::size_t trusted_degrees = 10;
  const double error = std::sqrt(ratio_of(fit.variance, peer.runs));
  return std::min(reach, widening * std::max(intervals.t_for(fit.degrees) * error,
                                             intervals.t_for(std::max(degrees, trusted_degrees)) * spread));
}

// The hosts that stand above the rest by more than noise. Those far from the middle don't count as the rest.
std::set<std::string> standing_out(const Peers& peers, double least_change, Intervals& intervals) {
  constexpr double three_deviations = 3 * 1.4826;  // in median distances from the middle
  const double middle = middle_of(peers, level_of);
  const auto distance = [&](const Peer& peer) { return std::abs(peer.level - middle); };
  const double far = std::max(least_change, three_deviations * middle_of(peers, distance));
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const auto& peer : peers) {
    if (distance(peer) > far) continue;
    count += 1;
    sum += peer.level - middle;
    squares += std::pow(peer.level - middle, 2);
  }
  std::set<std::string> hosts;
  for (const auto& peer : peers) {
    const double excess = peer.level - middle;
    if (excess <= least_change) continue;
    const double own = distance(peer) > far ? 0 : 1;
    const double others = count - own;
    const double mean = (sum - own * excess) / others;
    const double variance =
        (squares - own * excess * excess - others * mean * mean) / std::max(1.0, others - 1);
    if (excess - mean > reach_of(peer, others, std::sqrt(std::max(0.0, variance)), intervals))
      hosts.insert(peer.history->host);
  }
  return hosts;
}

// A host that has hardly run since most of its peers reached their level cannot be held against that.
bool is_out_of_date(const Peer& peer, const Peers& peers) {
  const auto& points = peer.history->points;
  const auto moved_since = [&](const Peer& other) {
    const auto begin = other.history->fit.levels.back().begin;
    return begin > 0 &&
           other.history->points[begin].date > points[points.size() < 2 ? 0 : points.size() - 2].date;
  };
  return 2 * std::ranges::count_if(peers, moved_since) >= std::ssize(peers);
}

FactChanges unusual_facts(const Peer& peer, const Peers& peers) {
  std::map<std::pair<std::string, std::string>, std::size_t> holders;
  for (const auto& other : peers) {
    for (const auto& fact : other.history->points.back().facts()) ++holders[fact];
  }
  FactChanges unusual;
  const auto own = peer.history->points.back().facts();
  for (const auto& [fact, count] : holders) {
    const auto mine = own.find(fact.first);
    if (2 * count >= peers.size() && mine != own.end() && mine->second != fact.second)
      unusual[fact.first] = {fact.second, mine->second};
  }
  return unusual;
}

// By CPU, device and figure.
using PeerGroups = std::map<std::tuple<std::string, std::string, const FleetFigure*>, Peers>;

PeerGroups peer_groups(const Histories& all) {
  PeerGroups groups;
  for (const auto* history : all) {
    auto facts = history->points.back().facts();
    if (history->points.size() > 1 || facts["busy_host"] != "true")
      groups[{cpu_of(facts), facts["device_model"], history->figure}].push_back({history});
  }
  std::erase_if(groups, [](const auto& group) { return group.second.size() < 2; });
  const auto runs_at_level = [](const Peer& peer) { return peer.history->fit.levels.back().size(); };
  for (auto& [kind, peers] : groups) {
    // Over equally many runs, hosts that drift together stay together.
    const auto usual = static_cast<std::size_t>(median(each_of(peers, runs_at_level)));
    for (auto& peer : peers) {
      peer.runs = std::min(usual, runs_at_level(peer));
      const auto newest = std::span(peer.history->fit.values).last(peer.runs);
      peer.level = trimmed_mean({newest.begin(), newest.end()});
    }
  }
  return groups;
}

// A host that is a little slow in everything shows in its mean over the figures, though in none alone.
std::set<std::string> slow_overall(const PeerGroups& groups, double least_change) {
  std::map<std::string, std::map<std::string, Peers>> excesses;  // by CPU and host
  for (const auto& [kind, peers] : groups) {
    const double middle = middle_of(peers, level_of);
    for (const auto& peer : peers)
      excesses[std::get<0>(kind)][peer.history->host].push_back({peer.history, peer.level - middle});
  }
  std::size_t hosts = 0;
  for (const auto& entry : excesses) hosts += entry.second.size();
  std::set<std::string> slow;
  for (const auto& [cpu, by_host] : excesses) {
    Peers peers;
    for (const auto& [host, own] : by_host)
      peers.push_back({own[0].history, trimmed_mean(each_of(own, level_of))});
    Intervals intervals(ratio_of(false_trend_chance, hosts));
    slow.merge(standing_out(peers, least_change, intervals));
  }
  return slow;
}

}  // namespace

std::string cpu_of(const TextMap& facts) {
  if (const auto model = facts.find("cpu_model"); model != facts.end()) return model->second;
  if (!facts.contains("num_cpus")) return "an unknown CPU";
  return facts.at("num_cpus") + " CPUs" +
         (facts.contains("caches") ? " and caches of " + facts.at("caches") : "");
}

std::set<std::string> find_slow_hosts(const Histories& all, double least_change, TrendRows& rows) {
  const auto groups = peer_groups(all);
  const auto overall = slow_overall(groups, least_change);
  Intervals intervals(ratio_of(false_trend_chance, std::max<std::size_t>(all.size(), 1)));
  const auto first_level = [](const Peer& peer) { return peer.history->fit.levels[0].mean; };
  std::set<std::string> judged;
  for (const auto& [kind, peers] : groups) {
    const auto slow = standing_out(peers, least_change, intervals);
    for (const auto& peer : peers) {
      const auto& history = *peer.history;
      judged.insert(history.host);
      if (!slow.contains(history.host) && !overall.contains(history.host)) continue;
      auto others = each_of(peers, level_of);
      others.erase(others.begin() + (&peer - peers.data()));
      // One that began like its peers is listed as slower than it was, with the date.
      const bool became_slow = peer.level - first_level(peer) > least_change &&
                               first_level(peer) - middle_of(peers, first_level) <= least_change;
      if (peer.level - median(others) <= least_change || became_slow || is_out_of_date(peer, peers)) continue;
      auto& row = rows.emplace_back(
          history.row(Standing::slow_host, median(others), peer.level, history.points.size() - peer.runs));
      row.cpu = std::get<0>(kind);
      row.peers = others.size();
      row.facts = unusual_facts(peer, peers);
    }
  }
  return judged;
}

}  // namespace readbench
